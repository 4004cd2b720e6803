package programs

import (
	"context"
	"fmt"
	"log"

	"go.temporal.io/sdk/client"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/bench/temporal"
)

// It needs a Temporal server and PostgreSQL.
func Example_temporal() {
	ctx := context.Background()
	db, err := store.Open(ctx, "postgres://bench@localhost/bench")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	server, err := client.Dial(client.Options{HostPort: "localhost:7233"})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	cluster := temporal.Cluster{Client: server, Store: db}
	experiment := toyExperiment(toySuite{Tasks: 100}, new(toyModel)) // any bench.Experiment

	// On each machine:
	go func() {
		open := func(context.Context, temporal.Order) (bench.Experiment, error) { return experiment, nil }
		log.Print(cluster.Work(ctx, temporal.Worker{Open: open, Slots: 4}))
	}()

	// On any one of them:
	summary, err := cluster.Run(ctx, experiment, temporal.Options{})
	fmt.Println(summary.Resolved, err)
}
