package bench

import (
	"context"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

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
	storing time.Duration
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
	start := time.Now()
	reply, err := agent.Complete(ctx, m.trial.Provider, req) // for its estimate of usage, which the store needs too
	call := Call{
		Started: start.UTC(), Model: reply.Model, URL: reply.URL, Usage: reply.Usage, Attempts: reply.Attempts,
		Latency: max(time.Since(start)-reply.Waited, 0), FirstToken: reply.FirstToken, Waited: reply.Waited,
	}
	if err != nil {
		call.Error = err.Error()
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, call)
	if reply.Origin != "" && m.origin != provider.OriginScript {
		m.origin = reply.Origin
	}
	// What goes wrong here stops the next call, not the reply that is paid for.
	if lost := m.offClock(func() error { return m.trial.charge(ctx, m.job, m.started, len(m.calls)-1, call) }); lost != nil {
		m.halted = lost
	} else if m.trial.MaxDollars > 0 && err == nil && call.Usage.Dollars == nil {
		m.halted, m.refused = ErrUnpriced, ErrUnpriced
	}
	return reply, err
}

// admit returns the reason, if there is one, for making no further call.
func (m *meter) admit(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halted == nil {
		m.halted = m.offClock(func() error { return m.trial.afford(ctx) })
	}
	m.refused = m.halted
	return m.halted
}

// offClock runs a use of the store, whose outage must not fail the task. The
// deadline first moves by the longest that the use can take, and then back.
func (m *meter) offClock(use func() error) error {
	start := time.Now()
	m.budget.Extend(storeTime)
	err := use()
	took := time.Since(start)
	m.budget.Extend(took - storeTime)
	m.storing += took
	return err
}

// finish writes the calls into r, and takes the time that was off the clock from its
// duration. It returns the reason, if any, for which the meter cut the attempt short.
func (m *meter) finish(r *Result) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.SetCalls(m.calls)
	r.Origin, r.Duration = m.origin, max(r.Duration-m.storing, 0)
	if m.budget.ExcludeWaits {
		r.Duration = max(r.Duration-r.Waited, 0)
	}
	return m.refused
}
