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

// stopTime is kept back from a limit on the wall clock, so that the task has ended
// within it. Code that ignores the request to stop is killed after a second.
const stopTime = 2 * time.Second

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
	problem.Tools, err = t.leaveOut(problem.Tools, r.Job.Settings.Without)
	if err != nil {
		r.Error = err.Error()
		return nil, err
	}
	outcome, err := t.solve(ctx, problem, r)
	r.Solution, r.Claimed = outcome.Solution, err == nil
	if err == nil {
		return outcome.Metrics, nil
	}
	r.Error = err.Error()
	if r.Solution == "" && problem.Salvage != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), salvageTime)
		defer cancel()
		var lost error
		r.Solution, lost = guard(ctx, problem.Salvage, outcome.Trajectory)
		if lost != nil {
			return outcome.Metrics, fmt.Errorf("%w; collecting the solution so far: %w", err, lost)
		}
	}
	// Time that a failing provider used up says nothing about the model.
	neverAnswered := len(r.Calls) > 0 && !slices.ContainsFunc(r.Calls, func(c Call) bool { return c.Error == "" })
	providerFailed := neverAnswered && errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, provider.ErrTransient) || errors.Is(err, provider.ErrRateLimit)
	if errors.Is(err, agent.ErrNoAnswer) && !providerFailed && ctx.Err() == nil {
		err = nil
	}
	return outcome.Metrics, err
}

// solve runs the scaffold within the job's budget, and records its model calls in r.
func (t trial) solve(ctx context.Context, p Problem, r *Result) (Outcome, error) {
	settings := r.Job.Settings
	budget := &agent.Budget{Limits: settings.Limits, ExcludeWaits: !settings.CountWaits}
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	if limit := settings.Limits.Time; limit > 0 && settings.CountWaits {
		ctx, cancel = context.WithTimeout(ctx, limit-min(limit/4, stopTime))
		defer cancel()
	}
	m := &meter{trial: t, budget: budget, job: r.Job, started: r.Started}
	runner := agent.Runner{
		Executor: p.Sandbox, Tools: p.Tools,
		Prompt: settings.Prompt, Sampling: settings.Sampling, Limits: settings.Limits, Hooks: t.Hooks,
	}
	if t.Provider != nil {
		runner.Provider = m
	}

	start := time.Now()
	outcome, err := guard(ctx, t.Scaffold.Solve, Attempt{Job: r.Job, Problem: p, Runner: runner})
	r.Trajectory, r.Duration = outcome.Trajectory, time.Since(start)
	switch refused := m.finish(r); {
	case refused != nil: // whatever the scaffold made of it
		return outcome, refused
	case errors.Is(err, agent.ErrUnpriced): // this pauses the model, or every task would pay for one reply
		return outcome, ErrUnpriced
	case err != nil && !errors.Is(err, agent.ErrNoAnswer) && errors.Is(context.Cause(ctx), context.DeadlineExceeded):
		// The time ran out in the scaffold's own code, and not in a Runner, which would have said so.
		r.Trajectory.Stop = agent.StopTime
		return outcome, fmt.Errorf("%w: %w: %w", agent.ErrNoAnswer, context.DeadlineExceeded, err)
	}
	return outcome, err
}

// leaveOut returns tools without the named ones. A name that matches none is an
// error, or an ablation that removes nothing would be paid for.
func (t trial) leaveOut(tools []agent.Tool, without []string) ([]agent.Tool, error) {
	names := slices.Clone(t.Scaffold.Tools)
	for _, tool := range tools {
		names = append(names, tool.Spec().Name)
	}
	for _, name := range without {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no tool %q to leave out; the tools are [%s]", name, strings.Join(names, " "))
		}
	}
	return toolsWithout(tools, without), nil
}

// toolsWithout returns a copy of tools that lacks the named ones. A nil tool stays,
// for the Runner to report.
func toolsWithout(tools []agent.Tool, names []string) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool agent.Tool) bool {
		return tool != nil && slices.Contains(names, tool.Spec().Name)
	})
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
