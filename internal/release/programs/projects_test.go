package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/projects"
)

func Example_projects() {
	ctx := context.Background()
	suite, err := projects.Load(ctx, "simple", projects.Options{}) // running it takes an Opener
	if err != nil {
		log.Fatal(err)
	}
	plan, err := bench.Experiment{
		Suite: suite, Select: bench.Selection{Limit: 2}, Models: []bench.Model{{Name: "mine"}},
		Scaffolds: []bench.Scaffold{projects.ZeroShot(), projects.Healing(nil)},
	}.Plan(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, job := range plan.Jobs {
		fmt.Println(job.Group, job.TaskID, job.Scaffold)
	}
	// Output:
	// simple csv-summary zeroshot
	// simple csv-summary healing
	// simple log-parser zeroshot
	// simple log-parser healing
}
