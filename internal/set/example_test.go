package set_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/set"
)

func ExampleOf() {
	changed := set.Of([]string{"a.py", "b.py"})
	fmt.Println(changed["a.py"], changed["c.py"])
	// Output: true false
}
