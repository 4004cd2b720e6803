package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// list is the activity that finds the next segment of unfinished tasks.
func (w *activeWorker) list(ctx context.Context, a assignment, config planConfig) (tasks []int, err error) {
	progress, err := w.Store.Progress(ctx, a.Plan)
	for n := a.Task; (n+1)*config.Each <= len(progress) && len(tasks) < segment; n++ {
		if (bench.Summary{}).Add(progress[n*config.Each:(n+1)*config.Each]...).Unfinished() > 0 {
			tasks = append(tasks, n)
		}
	}
	return tasks, err
}

// task is the activity that runs the jobs of one task, so that one machine
// fetches its image, once.
func (w *activeWorker) task(ctx context.Context, a assignment, config planConfig) (outcome, error) {
	jobs, err := w.Store.Jobs(ctx, a.Plan, a.Task*config.Each, (a.Task+1)*config.Each)
	if err != nil {
		return outcome{}, err
	}
	opened, err := w.open(a.Plan, jobs, config.Hints)
	if err != nil {
		return outcome{}, w.refuse(err)
	}
	task, _ := lo.Find(opened.list.Tasks, func(t bench.Task) bool { return t.ID == jobs[0].TaskID }) // zero if the suite lacks it
	for _, job := range jobs {
		if err := opened.check(job, task); err != nil {
			return outcome{}, w.refuse(err)
		}
	}
	// A task that was queued before a model was paused does not know of it, so the
	// worker remembers too. It does so for one workflow, since the next one resumes.
	run := activity.GetInfo(ctx).WorkflowExecution.RunID
	jobs = slices.DeleteFunc(jobs, func(job bench.Job) bool {
		_, paused := w.paused.Load([2]string{run, job.Model})
		return paused || slices.Contains(a.Paused, job.Model)
	})
	e := bench.Experiment{
		Suite: opened.Suite, Models: opened.Models, Scaffolds: opened.Scaffolds, Hooks: opened.Hooks,
		Store: w.Store, MaxDollars: config.MaxDollars,
	}
	if w.OnResult != nil {
		e.OnResult = func(r bench.Result, _ bench.Summary) error {
			w.OnResult(r)
			return nil
		}
	}
	if release := task.Release; release != nil {
		task.Release = func(ctx context.Context) error { // a failure concerns this machine alone
			if err := release(ctx); err != nil {
				activity.GetLogger(ctx).Warn("releasing a task", "task", task.ID, "error", err)
			}
			return nil
		}
	}
	_, err = e.RunJobs(ctx, bench.Plan{ID: a.Plan, Jobs: jobs, Tasks: []bench.Task{task}})
	if errors.Is(err, bench.ErrStore) {
		return outcome{}, bench.ErrStore // without its text, which would enter the history
	}
	out := newOutcome(err)
	for model := range out.Paused {
		w.paused.Store([2]string{run, model}, true)
	}
	return out, nil
}

// asActivity surrounds f with what both activities need: a context that ends with the
// worker, heartbeats, the plan's configuration, and an error that makes Temporal give
// the task out again.
func asActivity[Out any](w *activeWorker, f func(context.Context, assignment, planConfig) (Out, error)) any {
	return func(ctx context.Context, a assignment) (out Out, err error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(w.ctx, func() { cancel(nil) })()
		if w.ctx.Err() != nil { // AfterFunc would cancel only after the activity had begun
			cancel(nil)
		}
		go w.heartbeat(ctx, cancel)
		var config planConfig // read each time, since the cap can change
		found, err := w.Store.Config(ctx, a.Plan, &config)
		if err == nil && !found {
			err = w.refuse(fmt.Errorf("the experiment was started with another database, and this one has no experiment %s", a.Plan))
		}
		if err == nil {
			out, err = f(ctx, a, config)
		}
		// Temporal retries after any error but that of a cancellation.
		switch cause := context.Cause(ctx); {
		case sdk.IsCanceledError(cause):
			return out, cause
		case cause != nil && err == nil:
			return out, errors.New("the worker stopped")
		}
		return out, err
	}
}

// refuse stops the worker: one that stayed would take task after task only
// to fail it. The cause stays on this machine.
func (w *activeWorker) refuse(cause error) error {
	w.quit(cause)
	return errors.New("a worker could not serve the experiment, and has said why as it ended")
}

// heartbeat sends heartbeats until ctx ends, and ends it when the server cancels or
// disowns the activity. The SDK's own heartbeats would also end it while the server
// restarts, and waste the model calls made so far.
func (w *activeWorker) heartbeat(ctx context.Context, cancel context.CancelCauseFunc) {
	info := activity.GetInfo(ctx)
	for wait.For(ctx, min(info.HeartbeatTimeout/4, 5*time.Second)) {
		err := w.Client.RecordActivityHeartbeat(ctx, info.TaskToken)
		if _, disowned := errors.AsType[*serviceerror.NotFound](err); disowned || sdk.IsCanceledError(err) {
			cancel(err)
		}
	}
}
