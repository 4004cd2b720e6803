package temporal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/agentsmith/agentsmith/bench"
)

const (
	// stopTime is how long a worker that is ending waits for its jobs to be stored.
	stopTime = 2 * time.Minute
	// deadlockTime replaces the SDK's one second, which tests that keep every core
	// busy can take from the workflow.
	deadlockTime = 30 * time.Second
)

// A Worker says how one machine works on experiments.
type Worker struct {
	// Open returns the suite, models, scaffolds and hooks for an order, as the
	// fields of an experiment. Its other fields are ignored. Open is called once
	// for each experiment and again if its hints change, never twice at a time,
	// and its context lasts as long as the worker.
	Open func(context.Context, Order) (bench.Experiment, error)
	// Slots is the number of tasks to work on at once. It defaults to 1.
	Slots int
	// OnResult receives each result that the worker has dealt with, from several
	// goroutines if there are several slots.
	OnResult func(bench.Result)
}

// An Order tells a worker what an experiment needs.
type Order struct {
	Suite             string
	Models, Scaffolds []string
	Settings          bench.Settings
	// Hints are [Options.Hints].
	Hints map[string]string
}

// An activeWorker is one call of [Cluster.Work].
type activeWorker struct {
	Cluster
	Worker
	ctx  context.Context
	quit context.CancelCauseFunc

	paused sync.Map // of {workflow run, model}

	mu     sync.Mutex
	opened map[string]*openExperiment // by plan and hints
}

// Work takes tasks until ctx ends, and then hands back those under way and
// returns nil. A worker that lacks what an experiment needs, or has other tasks
// or prompts under the same names, leaves it to the others and returns an error
// that says so.
func (c Cluster) Work(ctx context.Context, w Worker) error {
	if w.Open == nil {
		return errors.New("temporal: the worker has no Open")
	}
	s := &activeWorker{Cluster: c, Worker: w, opened: map[string]*openExperiment{}}
	s.ctx, s.quit = context.WithCancelCause(ctx)
	defer s.quit(nil)
	poller := worker.New(c.Client, c.queue(), worker.Options{
		MaxConcurrentActivityExecutionSize: max(w.Slots, 1), DisableEagerActivities: true,
		WorkerStopTimeout: stopTime, DeadlockDetectionTimeout: deadlockTime, OnFatalError: s.quit,
	})
	poller.RegisterWorkflowWithOptions(experiment, workflow.RegisterOptions{Name: workflowName})
	poller.RegisterActivityWithOptions(asActivity(s, s.list), activity.RegisterOptions{Name: listName})
	poller.RegisterActivityWithOptions(asActivity(s, s.task), activity.RegisterOptions{Name: taskName})
	if err := poller.Start(); err != nil {
		return fmt.Errorf("temporal: %w", err)
	}
	<-s.ctx.Done()
	poller.Stop()
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("temporal: %w", context.Cause(s.ctx))
}
