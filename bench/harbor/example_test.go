package harbor_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/harbor"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/docker"
)

// Without an executor, a suite checks and lists its tasks.
func Example() {
	ctx := context.Background()
	_, err := harbor.Load(ctx, "testdata/tasks/hello", harbor.Options{})
	fmt.Println(err)

	suite, err := harbor.Load(ctx, "testdata/tasks/hello", harbor.Options{Offline: true})
	if err != nil {
		log.Fatal(err)
	}
	listing, _ := suite.List(ctx, bench.Query{})
	fmt.Println(listing.Tasks[0].ID, "is in the group", listing.Tasks[0].Group)
	// Output:
	// 1 of 1 tasks in testdata/tasks/hello cannot run:
	// testdata/tasks/hello/task.toml: environment.network_mode: the task asks for the network, as one does that says nothing: allow it with --network, or try it with --offline
	// hello is in the group files
}

// The controls check a folder of tasks before a model is paid for.
func ExampleLoad() {
	ctx := context.Background()
	engine, err := docker.New(ctx, docker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	suite, err := harbor.Load(ctx, "tasks", harbor.Options{
		Opener: engine, Config: sandbox.Config{Network: true},
		OnRefused: func(err error) { log.Print("left out: ", err) },
	})
	if err != nil {
		log.Print(err)
		return
	}
	summary, err := bench.Experiment{Suite: suite, Scaffolds: []bench.Scaffold{bench.Reference()}}.Run(ctx)
	fmt.Println(summary.Resolved, "of", summary.Jobs, err)
}
