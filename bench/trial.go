package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// salvageTime bounds the collection of a solution after its attempt has ended.
const salvageTime = time.Minute

// A Trial holds what the names in a [Job] stand for. It is the one place where
// a task is run and graded, on one machine or on many.
type Trial struct {
	Suite    Suite
	Scaffold Scaffold
	Provider provider.Provider
	Hooks    agent.Hooks
}

// Run prepares, solves and grades job. The result is complete on every path.
// There is an error exactly when its status is [Error].
func (t Trial) Run(ctx context.Context, job Job) (Result, error) {
	r := Result{Job: job, Started: time.Now().UTC(), Commit: commit()}
	metrics, err := t.attempt(ctx, &r)
	if t.Scaffold.Control {
		r.Origin, r.Claimed = OriginControl, false
	}
	if err == nil {
		r.Verdict, err = guard(ctx, t.Suite.Grade, Submission{TaskID: job.TaskID, Solution: r.Solution})
		if err != nil {
			err = fmt.Errorf("grading: %w", err)
		} else if r.Verdict.Status == Error {
			err = errors.New(r.Verdict.Reason)
		}
	}
	if err != nil {
		r.Verdict.Status, r.Verdict.Reason = Error, clip.Line(err.Error(), 500)
	}
	if len(metrics) > 0 {
		metrics = maps.Clone(metrics)
		maps.Copy(metrics, r.Verdict.Metrics)
		r.Verdict.Metrics = metrics
	}
	return r, err
}

// attempt fills in r up to the solution. It returns the scaffold's metrics,
// and an error if the solution is not one to grade.
func (t Trial) attempt(ctx context.Context, r *Result) (map[string]float64, error) {
	problem, err := guard(ctx, t.Suite.Prepare, Setup{TaskID: r.Job.TaskID})
	if err != nil {
		r.Error = err.Error()
		return nil, fmt.Errorf("preparing: %w", err)
	}
	if problem.Close != nil {
		defer problem.Close() //nolint:errcheck // the solution is in hand by then
	}
	outcome, silent, err := t.solve(ctx, problem, r)
	if r.Solution, r.Claimed = outcome.Solution, err == nil; err == nil {
		return outcome.Metrics, nil
	}
	r.Error = err.Error()
	if r.Solution == "" && problem.Salvage != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), salvageTime)
		defer cancel()
		var lost error
		if r.Solution, lost = guard(ctx, problem.Salvage, outcome.Trajectory); lost != nil {
			return outcome.Metrics, fmt.Errorf("%w; collecting the solution so far: %w", err, lost)
		}
	}
	// Time that a failing provider used up says nothing about the model.
	blameless := silent && errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, provider.ErrTransient) || errors.Is(err, provider.ErrRateLimit)
	if errors.Is(err, agent.ErrNoAnswer) && !blameless && ctx.Err() == nil {
		err = nil
	}
	return outcome.Metrics, err
}

// solve runs the scaffold on the clock and the meter.
func (t Trial) solve(ctx context.Context, p Problem, r *Result) (outcome Outcome, silent bool, err error) {
	settings := r.Job.Settings
	ctx, clock, stop := startClock(ctx, settings)
	defer stop()
	m := &meter{provider: t.Provider, clock: clock}
	runner := agent.Runner{Prompt: settings.Prompt, Sampling: settings.Sampling, Limits: settings.Limits, Hooks: t.Hooks}
	runner.Limits.Time = 0
	if t.Provider != nil {
		runner.Provider = m
	}
	if p.Sandbox != nil {
		runner.Executor = p.Sandbox
	}
	p.Tools = slices.DeleteFunc(slices.Clone(p.Tools), func(tool agent.Tool) bool {
		return slices.Contains(settings.Without, tool.Spec().Name)
	})
	runner.Tools = p.Tools

	start := time.Now()
	outcome, err = guard(ctx, t.Scaffold.Solve, Attempt{Job: r.Job, Problem: p, Runner: runner})
	r.Trajectory, r.Duration = outcome.Trajectory, time.Since(start)
	if m.settle(r); !settings.CountWaits {
		r.Duration = max(r.Duration-r.Waited, 0)
	}
	if err != nil && !errors.Is(err, agent.ErrNoAnswer) && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		r.Trajectory.Stop = agent.StopTime
		err = fmt.Errorf("%w: %w: %w", agent.ErrNoAnswer, context.DeadlineExceeded, err)
	}
	return outcome, m.silent(), err
}

// guard calls f, and keeps its panic from ending the other jobs.
func guard[In, Out any](ctx context.Context, f func(context.Context, In) (Out, error), in In) (out Out, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f(ctx, in)
}
