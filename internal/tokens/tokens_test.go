package tokens_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/tokens"
)

func Example() {
	fmt.Println(tokens.Estimate("def add(a, b):\n    return a + b"))
	// Output: 13
}
