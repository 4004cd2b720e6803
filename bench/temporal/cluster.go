package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// A Cluster is what an experiment and its workers share.
type Cluster struct {
	Client client.Client
	// Store is PostgreSQL, unless all workers are on one machine.
	Store *store.DB
	// Queue is the Temporal task queue. It defaults to "agentsmith".
	Queue string
}

func (c Cluster) queue() string { return cmp.Or(c.Queue, "agentsmith") }

// Options adjust [Cluster.Run].
type Options struct {
	// Hints reach each worker's [Worker.Open] through the database. They can say
	// where the tasks are, and must hold no secret.
	Hints map[string]string
	// Heartbeat is how long a worker may be silent before its task goes to
	// another. It defaults to a minute.
	Heartbeat time.Duration
	// OnProgress receives the totals of the stored results, at the start and
	// whenever they change.
	OnProgress func(bench.Summary)
}

// A planConfig is what workers need to know of a plan besides its jobs.
type planConfig struct {
	// Each is the number of jobs of one task.
	Each       int               `json:"each"`
	MaxDollars float64           `json:"max_dollars,omitempty"`
	Hints      map[string]string `json:"hints,omitempty"`
}

// Run has the cluster's workers run the jobs of e, and waits for them. If the
// same jobs are under way already it joins them, and its cap replaces theirs.
// When ctx ends the experiment goes on; see [Cluster.Cancel].
//
// Of e's suite only the listing is used, and of its models only the names.
// e.Workers, if set, bounds the tasks under way in the whole cluster. Its store
// and its hooks are ignored. Errors are those of [bench.Experiment.Run].
func (c Cluster) Run(ctx context.Context, e bench.Experiment, o Options) (bench.Summary, error) {
	plan, err := e.Plan(ctx)
	if err != nil {
		return bench.Summary{}, err
	}
	before, err := c.Store.Begin(ctx, plan)
	if err == nil {
		err = c.Store.SetConfig(ctx, plan.ID, planConfig{Each: len(plan.Jobs) / len(plan.Tasks), MaxDollars: e.MaxDollars, Hints: o.Hints})
	}
	if err != nil {
		return bench.Summary{}, fmt.Errorf("%w: %w", bench.ErrStore, err)
	}
	summary := bench.Summary{}.Add(before...)
	summary.Reused = summary.Done - summary.Errors
	if o.OnProgress != nil {
		o.OnProgress(summary)
	}
	if summary.Unfinished() == 0 {
		return summary, nil
	}
	run, err := c.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: c.workflowID(plan), TaskQueue: c.queue(), WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, workflowName, workflowState{
		Plan: plan.ID, Window: min(cmp.Or(e.Workers, segment), segment), Heartbeat: cmp.Or(o.Heartbeat, time.Minute),
	})
	if err != nil {
		return summary, fmt.Errorf("temporal: starting the workflow: %w", err)
	}
	err = c.watch(ctx, run, plan.ID, &summary, o.OnProgress)
	return summary, err
}

// watch keeps summary up to date until the workflow or ctx ends. The totals come
// from the database, since the history holds no results.
func (c Cluster) watch(ctx context.Context, run client.WorkflowRun, plan string, summary *bench.Summary, notify func(bench.Summary)) error {
	poll := func(ctx context.Context) error {
		progress, err := c.Store.Progress(ctx, plan)
		if err != nil {
			return err
		}
		old := *summary
		*summary = bench.Summary{Reused: old.Reused}.Add(progress...)
		if notify != nil && (summary.Done != old.Done || summary.Errors != old.Errors) {
			notify(*summary)
		}
		return nil
	}
	running, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer stop()
		ended <- await(ctx, run)
	}()
	for pause := time.Second; notify != nil && wait.For(running, pause); {
		start := time.Now()
		_ = poll(running)                              // the last poll reports a failure
		pause = max(time.Second, 10*time.Since(start)) // a large plan must not keep the database busy
	}
	err := <-ended
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return errors.Join(err, poll(last))
}

// await returns the error with which a workflow ends. It outlasts an outage of
// the server.
func await(ctx context.Context, run client.WorkflowRun) error {
	for {
		var end outcome
		err := run.Get(ctx, &end)
		_, ended := errors.AsType[*sdk.WorkflowExecutionError](err)
		switch {
		case err == nil:
			return end.err()
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case sdk.IsCanceledError(err):
			return errors.New("temporal: the experiment was canceled")
		case ended || !unreachable(err):
			return fmt.Errorf("temporal: %w", err)
		}
		wait.For(ctx, time.Second)
	}
}

// unreachable reports whether err is about the connection, and not about the workflow.
func unreachable(err error) bool {
	_, down := errors.AsType[*serviceerror.Unavailable](err)
	_, late := errors.AsType[*serviceerror.DeadlineExceeded](err)
	_, cut := errors.AsType[*serviceerror.Canceled](err)
	return down || late || cut || errors.Is(err, context.DeadlineExceeded)
}

// Cancel stops the experiment that has the jobs of e. Workers end their jobs at
// their next heartbeat, and [Cluster.Run] resumes it.
func (c Cluster) Cancel(ctx context.Context, e bench.Experiment) error {
	plan, err := e.Plan(ctx)
	if err != nil {
		return err
	}
	if err := c.Client.CancelWorkflow(ctx, c.workflowID(plan), ""); err != nil {
		return fmt.Errorf("temporal: canceling: %w", err)
	}
	return nil
}

// workflowID is the same for the same jobs, which is how a second Run joins the first.
func (c Cluster) workflowID(plan bench.Plan) string {
	return c.queue() + "-" + plan.Jobs[0].Suite + "-" + plan.ID
}
