package show_test

import (
	"os"
	"time"

	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
)

func Example() {
	show.Row(os.Stdout, "Answer", "%s", "\x1b[2Jgone")
	show.Row(os.Stdout, "Spent", "%s", show.Spent(provider.Usage{Input: 900, Output: 40}, 2*time.Second))
	// Output:
	// Answer    �[2Jgone
	// Spent     900 tokens in, 40 out, 2.0 s, cost unknown
}
