package toy_test

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/bench/internal/toy"
)

func Example() {
	summary, err := toy.Experiment(toy.Suite{Tasks: 3}, new(toy.Model)).Run(context.Background())
	fmt.Println(summary.Resolved, err)
	// Output: 3 <nil>
}
