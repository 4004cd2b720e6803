package sqlitefile_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/bench/internal/sqlitefile"
)

func Example() {
	_, err := sqlitefile.Open(".")
	fmt.Println(err)
	// Output: . is a directory, not a database
}
