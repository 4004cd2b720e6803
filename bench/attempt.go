package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// salvageTime bounds the collection of a solution after its attempt has ended.
const salvageTime = time.Minute

// attempt fills in r up to the solution. It returns the scaffold's metrics,
// and an error if the solution is not one to grade.
func (t trial) attempt(ctx context.Context, r *Result) (map[string]float64, error) {
	problem, err := guard(ctx, t.Suite.Prepare, Setup{TaskID: r.Job.TaskID, Without: r.Job.Settings.Without})
	if err != nil {
		r.Error = err.Error()
		return nil, fmt.Errorf("preparing: %w", err)
	}
	if problem.Close != nil {
		defer problem.Close() //nolint:errcheck // the solution is in hand by then
	}
	if problem.Sandbox != nil {
		r.Executor = problem.Sandbox.Info().Executor
	}
	if problem.Tools, err = t.leaveOut(problem.Tools, r.Job.Settings.Without); err != nil {
		r.Error = err.Error()
		return nil, err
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
func (t trial) solve(ctx context.Context, p Problem, r *Result) (outcome Outcome, silent bool, err error) {
	settings := r.Job.Settings
	ctx, clock, stop := startClock(ctx, settings)
	defer stop()
	m := &meter{trial: t, clock: clock, job: r.Job, started: r.Started}
	runner := agent.Runner{Prompt: settings.Prompt, Sampling: settings.Sampling, Limits: settings.Limits, Hooks: t.Hooks}
	runner.Limits.Time = 0
	if t.Provider != nil {
		runner.Provider = m
	}
	if p.Sandbox != nil {
		runner.Executor = p.Sandbox
	}
	runner.Tools = p.Tools

	start := time.Now()
	outcome, err = guard(ctx, t.Scaffold.Solve, Attempt{Job: r.Job, Problem: p, Runner: runner})
	r.Trajectory, r.Duration = outcome.Trajectory, time.Since(start)
	refused := m.settle(r)
	if !settings.CountWaits {
		r.Duration = max(r.Duration-r.Waited, 0)
	}
	if refused != nil { // whatever the scaffold made of it
		return outcome, false, refused
	}
	unpriced := r.Usage.Dollars == nil && r.Usage.Input+r.Usage.Output > 0
	if err != nil && r.Trajectory.Stop == agent.StopInvalid && settings.Limits.Dollars > 0 && !settings.Limits.WaiveUnpriced && unpriced {
		return outcome, false, ErrUnpriced // or every task would pay for one reply
	}
	if err != nil && !errors.Is(err, agent.ErrNoAnswer) && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		r.Trajectory.Stop = agent.StopTime
		err = fmt.Errorf("%w: %w: %w", agent.ErrNoAnswer, context.DeadlineExceeded, err)
	}
	return outcome, m.silent(), err
}

// leaveOut returns tools without the named ones. A name that matches none is an
// error, or an ablation that removes nothing would be paid for.
func (t trial) leaveOut(tools []agent.Tool, without []string) ([]agent.Tool, error) {
	var kept []agent.Tool
	names := slices.Clone(t.Scaffold.Tools)
	for _, tool := range tools {
		name := tool.Spec().Name
		if names = append(names, name); !slices.Contains(without, name) {
			kept = append(kept, tool)
		}
	}
	for _, name := range without {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no tool %q to leave out; the tools are [%s]", name, strings.Join(names, " "))
		}
	}
	return kept, nil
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
