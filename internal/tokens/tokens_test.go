package tokens_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/tokens"
)

func Example() {
	fmt.Println(tokens.Estimate("def add(a, b):\n    return a + b"))
	// Output: 13
}

// A vocabulary with a token for each digit needs 11.
func ExampleHigh() {
	fmt.Println(tokens.Estimate("[10, 2, 3]\n"), tokens.High("[10, 2, 3]\n"))
	// Output: 8 11
}
