package temporal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// releaseTime bounds a task's Release.
const releaseTime = 5 * time.Minute

// list is the activity that finds the next segment of unfinished tasks.
func (s *shift) list(ctx context.Context, a assignment) (tasks []int, err error) {
	ctx, stop := s.beat(ctx)
	defer stop()
	t, err := s.terms(ctx, a.Plan)
	if err != nil {
		return nil, handBack(ctx, err)
	}
	progress, err := s.Store.Progress(ctx, a.Plan)
	for n := a.Task; (n+1)*t.Each <= len(progress.Jobs) && len(tasks) < segment; n++ {
		if slices.ContainsFunc(progress.Jobs[n*t.Each:(n+1)*t.Each], func(j bench.Standing) bool { return !j.Status.Finished() }) {
			tasks = append(tasks, n)
		}
	}
	return tasks, handBack(ctx, err)
}

// task is the activity that runs the jobs of one task, so that one machine
// fetches its image, once.
func (s *shift) task(ctx context.Context, a assignment) (outcome, error) {
	run := activity.GetInfo(ctx).WorkflowExecution.RunID
	ctx, stop := s.beat(ctx)
	defer stop()
	t, err := s.terms(ctx, a.Plan)
	if err != nil {
		return outcome{}, handBack(ctx, err)
	}
	jobs, err := s.Store.Jobs(ctx, a.Plan, a.Task*t.Each, (a.Task+1)*t.Each)
	if err != nil {
		return outcome{}, handBack(ctx, err)
	}
	k, err := s.kit(a.Plan, jobs, t.Hints)
	if err != nil {
		return outcome{}, handBack(ctx, s.refuse(err))
	}
	defer release(ctx, k.tasks[jobs[0].TaskID])
	var out outcome
	for _, job := range jobs {
		if slices.Contains(a.Paused, job.Model) || k.paused(run, job.Model) || ctx.Err() != nil {
			continue
		}
		trial := k.experiment.Trial(job)
		trial.Store, trial.Plan, trial.MaxDollars = s.Store, a.Plan, t.MaxDollars
		result, err := trial.Run(ctx, job)
		if s.OnResult != nil && result.Verdict.Status != "" {
			s.OnResult(result)
		}
		if errors.Is(err, bench.ErrStore) {
			return out, handBack(ctx, bench.ErrStore)
		}
		if out.note(job, err) {
			k.pause(run, job.Model)
		}
	}
	return out, handBack(ctx, nil)
}

// note takes in the error of a job, and reports whether it pauses the model.
func (o *outcome) note(job bench.Job, err error) bool {
	o.Capped = o.Capped || errors.Is(err, bench.ErrBudget)
	for _, reason := range pauses() {
		if errors.Is(err, reason) && job.Model != "" {
			o.pause(job.Model, reason.Error())
			return true
		}
	}
	return false
}

// terms are read for each task, since the cap can change.
func (s *shift) terms(ctx context.Context, plan string) (t terms, err error) {
	if err = s.Store.Terms(ctx, plan, &t); errors.Is(err, store.ErrNoPlan) {
		err = s.refuse(fmt.Errorf("the experiment was started with another database: %w", err))
	}
	return t, err
}

// refuse ends the shift: a worker that stayed would take task after task only
// to fail it. The cause stays on this machine.
func (s *shift) refuse(cause error) error {
	s.quit(cause)
	return errors.New("a worker could not serve the experiment, and has said why as it ended")
}

// handBack returns the error with which an activity ends. Temporal gives the
// task out again after any but that of a cancellation.
func handBack(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case sdk.IsCanceledError(cause):
		return cause
	case cause != nil && err == nil:
		return errors.New("the worker stopped")
	}
	return err
}

// beat sends heartbeats until stop. Its context ends with the shift, or when the
// server cancels or disowns the activity. The SDK's own heartbeats would also
// end it while the server restarts, and waste the model calls made so far.
func (s *shift) beat(ctx context.Context) (_ context.Context, stop func()) {
	info := activity.GetInfo(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	unhook := context.AfterFunc(s.ctx, func() { cancel(nil) })
	if s.ctx.Err() != nil {
		cancel(nil)
	}
	go func() {
		for wait.For(ctx, min(info.HeartbeatTimeout/4, 5*time.Second)) {
			err := s.Client.RecordActivityHeartbeat(ctx, info.TaskToken)
			if _, disowned := errors.AsType[*serviceerror.NotFound](err); disowned || sdk.IsCanceledError(err) {
				cancel(err)
			}
		}
	}()
	return ctx, func() { unhook(); cancel(nil) }
}

func release(ctx context.Context, task bench.Task) {
	if task.Release == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTime)
	defer cancel()
	if err := task.Release(ctx); err != nil {
		activity.GetLogger(ctx).Warn("releasing a task", "task", task.ID, "error", err)
	}
}
