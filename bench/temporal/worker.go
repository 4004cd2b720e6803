package temporal

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/samber/lo"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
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
	// Without eager activities, tasks go to whichever machine is free and not first to
	// the one that runs the workflow.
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

// An openExperiment is what [Worker.Open] gave for one experiment.
type openExperiment struct {
	bench.Experiment
	list bench.Listing
}

// open returns the experiment of a plan, given the jobs of one of its tasks. Other
// hints, such as prices that were missing, open it again.
func (w *activeWorker) open(plan string, jobs []bench.Job, hints map[string]string) (*openExperiment, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(jobs) == 0 {
		return nil, errors.New("the database has lost the experiment's jobs")
	}
	key := fmt.Sprintf("%s %q", plan, hints)
	if e := w.opened[key]; e != nil {
		return e, nil
	}
	e, err := w.Open(w.ctx, orderOf(jobs, hints))
	if err != nil {
		return nil, err
	}
	if e.Suite == nil {
		return nil, errors.New("the worker has no suite")
	}
	if len(e.Scaffolds) == 0 {
		e.Scaffolds = []bench.Scaffold{bench.CodeAct()}
	}
	list, err := e.Suite.List(w.ctx, bench.Query{})
	if err != nil {
		return nil, err
	}
	w.opened[key] = &openExperiment{e, list}
	return w.opened[key], nil
}

// orderOf takes the jobs of any one task, since each task has the same models and
// scaffolds.
func orderOf(jobs []bench.Job, hints map[string]string) Order {
	models := lo.Map(jobs, func(job bench.Job, _ int) string { return job.Model })
	scaffolds := lo.Map(jobs, func(job bench.Job, _ int) string { return job.Scaffold })
	models = lo.Without(models, "") // a control has none
	return Order{Suite: jobs[0].Suite, Models: lo.Uniq(models), Scaffolds: lo.Uniq(scaffolds), Settings: jobs[0].Settings, Hints: hints}
}

// check returns an error unless e and its task are what job names. A worker with
// other parts would store results under an identity that is not theirs.
func (e *openExperiment) check(job bench.Job, task bench.Task) error {
	scaffold, _ := lo.Find(e.Scaffolds, func(s bench.Scaffold) bool { return s.Name == job.Scaffold })
	model, _ := lo.Find(e.Models, func(m bench.Model) bool { return m.Name == job.Model })
	switch url := provider.URL(model.Provider); {
	case scaffold.Solve == nil:
		return fmt.Errorf("this worker has no scaffold %s", job.Scaffold)
	case job.Model != "" && model.Provider == nil:
		return fmt.Errorf("this worker has no model %s", job.Model)
	case job.Suite != e.list.Name || job.Variant != e.list.Variant || job.TaskHash == "" && job.DataHash != e.list.DataHash:
		return fmt.Errorf("this worker has other tasks (%s %s, hash %s) than the experiment (%s %s, hash %s)",
			e.list.Name, e.list.Variant, e.list.DataHash, job.Suite, job.Variant, job.DataHash)
	case !reaches(job.Endpoint, url):
		return fmt.Errorf("this worker has %s at %s, and the experiment at %s", job.Model, url, job.Endpoint)
	case job.SuiteVersion != e.list.Version || job.ScaffoldVersion != scaffold.Version:
		return fmt.Errorf("this worker has another version of %s or %s than the experiment: build both from one commit", job.Suite, job.Scaffold)
	case job.TaskHash != "" && job.TaskHash != task.Hash:
		return fmt.Errorf("this worker has other tasks than the experiment: %s has the hash %q, not %q", job.TaskID, task.Hash, job.TaskHash)
	}
	return nil
}

// reaches reports whether a worker's URL may stand for an experiment's. A server on
// loopback is each machine's own, and has its port by chance.
func reaches(endpoint, own string) bool {
	return endpoint == own || endpoint == "" || own == "" || local.MatchString(endpoint) && local.MatchString(own)
}

var local = regexp.MustCompile(`^https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/|$)`)
