package programs

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agentsmith/agentsmith/bench/store"
)

func Example_store() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(ctx, filepath.Join(dir, "experiments.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	experiment := toyExperiment(toySuite{Tasks: 2}, new(toyModel)) // any bench.Experiment
	experiment.Store = db
	for range 2 {
		summary, err := experiment.Run(ctx)
		fmt.Println(summary.Resolved, "resolved,", summary.Reused, "reused", err)
	}
	for r, err := range db.Results(ctx, store.Filter{NoTrajectories: true}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Job.TaskID, r.Verdict.Status)
	}
	// Output:
	// 2 resolved, 0 reused <nil>
	// 2 resolved, 2 reused <nil>
	// 0 resolved
	// 1 resolved
}
