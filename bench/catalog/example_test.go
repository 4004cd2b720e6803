package catalog_test

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/catalog"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

// These jobs are those of
//
//	bench run --suite projects --tasks simple --scaffold reference --network
func ExampleOpen() {
	ctx := context.Background()
	suite, err := catalog.Open(ctx, "projects", catalog.Options{
		Tasks:      "simple",
		Sandbox:    auto.Options{Config: sandbox.Config{Network: true}},
		NoExecutor: true, // since nothing is run here
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer suite.Close()
	scaffold, _ := catalog.Scaffold(ctx, "reference", nil)
	plan, err := bench.Experiment{Suite: suite, Scaffolds: []bench.Scaffold{scaffold}}.Plan(ctx)
	fmt.Println(plan.Jobs[0].Settings.Labels, err)
	// Output: map[network:on] <nil>
}
