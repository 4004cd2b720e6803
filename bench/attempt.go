package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/internal/schedule"
	"github.com/agentsmith/agentsmith/internal/panics"
	"github.com/agentsmith/agentsmith/provider"
)

// salvageTime bounds the collection of a solution after its attempt has ended.
const salvageTime = time.Minute

// stopTime is kept back from a limit on the wall clock, so that the task has ended
// within it. Code that ignores the request to stop is killed after a second.
const stopTime = 2 * time.Second

// attempt fills in r up to the solution. It returns the scaffold's metrics,
// and an error if the solution is not one to grade.
func (t trial) attempt(ctx context.Context, problem Problem, r *Result) (_ map[string]float64, err error) {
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
	providerFailed := neverAnswered && errors.Is(err, context.DeadlineExceeded) || isOutage(err)
	if errors.Is(err, agent.ErrNoAnswer) && !providerFailed && ctx.Err() == nil {
		err = nil
	}
	return outcome.Metrics, err
}

// isOutage reports whether err is that of a provider which may work again later.
func isOutage(err error) bool {
	return errors.Is(err, provider.ErrTransient) || errors.Is(err, provider.ErrRateLimit)
}

// solve runs the scaffold within the job's budget, and records its model calls in r.
func (t trial) solve(ctx context.Context, p Problem, r *Result) (Outcome, error) {
	settings := r.Job.Settings
	settings.Limits = settings.Limits.Or(p.Limits)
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
	outcome, err := guard(ctx, t.Scaffold.Solve, Attempt{Job: r.Job, Problem: p, Runner: runner, suite: t.Suite})
	r.Trajectory, r.Duration = outcome.Trajectory, time.Since(start)
	switch refused := m.finish(r); {
	case refused != nil: // whatever the scaffold made of it
		if r.Trajectory.Stop == agent.StopProvider { // to a Runner, the meter is the provider
			r.Trajectory.Stop = agent.StopAborted
		}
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
	defer panics.Recover(&err)
	return f(ctx, in)
}

// A meter is the provider of one attempt. It stores each call as it ends, and makes
// none once the experiment's cap on cost is reached.
type meter struct {
	trial   trial
	budget  *agent.Budget
	job     Job
	started time.Time

	mu      sync.Mutex
	halted  error // why no further call is made
	refused error // halted, once it has touched the attempt
	calls   []Call
	origin  provider.Origin
	paused  atomic.Int64 // the nanoseconds that were off the clock
}

// Complete holds a scaffold's direct calls to the job's budget. Those of a Runner
// are within it already, and count once.
func (m *meter) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	return agent.Complete(ctx, provider.Func(m.call), req)
}

// call makes and records a request that the job's budget has allowed.
func (m *meter) call(ctx context.Context, req provider.Request) (provider.Reply, error) {
	if err := m.admit(ctx); err != nil {
		return provider.Reply{}, err
	}
	reply, call, err := complete(ctx, m.trial.Provider, req)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, call)
	// A model that has answered exists, whatever its server says later.
	if schedule.LacksModel(err) && !slices.ContainsFunc(m.calls, func(c Call) bool { return c.Error == "" }) {
		err = fmt.Errorf("%w; %w", err, schedule.ErrNoModel)
	}
	if reply.Origin != "" && m.origin != provider.OriginScript {
		m.origin = reply.Origin
	}
	// What goes wrong here stops the next call, not the reply that is paid for.
	if lost := m.offClock(storeTime, func() error { return m.trial.charge(ctx, m.job, m.started, len(m.calls)-1, call) }); lost != nil {
		m.halted = lost
	} else if m.trial.MaxDollars > 0 && err == nil && call.Usage.Dollars == nil {
		m.halted, m.refused = ErrUnpriced, ErrUnpriced
	}
	return reply, err
}

// complete makes a request, and returns its account too.
func complete(ctx context.Context, model provider.Provider, req provider.Request) (provider.Reply, Call, error) {
	start := time.Now()
	reply, err := agent.Complete(ctx, model, req) // for its estimate of usage, which the store needs too
	call := Call{
		Started: start.UTC(), Model: reply.Model, URL: reply.URL, Usage: reply.Usage, Attempts: reply.Attempts,
		Latency: max(time.Since(start)-reply.Waited, 0), FirstToken: reply.FirstToken, Waited: reply.Waited,
		AnsweredBy: reply.AnsweredBy, AttemptInput: reply.AttemptInput,
	}
	if err != nil {
		call.Error = err.Error()
	}
	return reply, call, err
}

// admit returns the reason, if there is one, for making no further call.
func (m *meter) admit(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halted == nil {
		m.halted = m.offClock(storeTime, func() error { return m.trial.afford(ctx) })
	}
	m.refused = m.halted
	return m.halted
}

// offClock runs what is no part of solving, such as a use of the store, whose outage must
// not fail the task. The deadline first moves by the longest that it can take, and then back.
func (m *meter) offClock(longest time.Duration, work func() error) error {
	start := time.Now()
	m.budget.Extend(longest)
	err := work()
	took := time.Since(start)
	m.budget.Extend(took - longest)
	m.paused.Add(int64(took))
	return err
}

// finish writes the calls into r, and takes the time that was off the clock from its
// duration. It returns the reason, if any, for which the meter cut the attempt short.
func (m *meter) finish(r *Result) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.SetCalls(m.calls)
	r.Origin, r.Duration = m.origin, max(r.Duration-time.Duration(m.paused.Load()), 0)
	if m.budget.ExcludeWaits {
		r.Duration = max(r.Duration-r.Waited, 0)
	}
	return m.refused
}
