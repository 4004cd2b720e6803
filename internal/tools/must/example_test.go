package must_test

import (
	"fmt"
	"strconv"

	"github.com/agentsmith/agentsmith/internal/tools/must"
)

func ExampleGet() {
	fmt.Println(must.Get(strconv.Atoi("41")) + 1)
	// Output: 42
}
