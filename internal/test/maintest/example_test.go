package maintest_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
)

func ExampleStep() {
	fmt.Println(maintest.Step("final_answer(1)"))
	// Output:
	// Thought: go on.
	// ```python
	// final_answer(1)
	// ```
}
