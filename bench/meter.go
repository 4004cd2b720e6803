package bench

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// A meter is the provider of one job. It keeps the job's accounts, and stops
// its clock during waits on rate limits and on the store.
type meter struct {
	clock   *clock // nil if waits count
	trial   trial
	job     Job
	started time.Time

	mu       sync.Mutex
	halted   error // why no further call is made
	refused  error // halted, once it has touched the attempt
	calls    []Call
	origin   provider.Origin
	answered bool
	storing  time.Duration
}

func (m *meter) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	if err := m.admit(ctx); err != nil {
		return provider.Reply{}, err
	}
	var granted time.Duration
	onWait := req.OnWait
	req.OnWait = func(w provider.Wait) {
		if errors.Is(w.Cause, provider.ErrRateLimit) {
			granted += w.Duration
			m.clock.extend(w.Duration)
		}
		if onWait != nil {
			onWait(w)
		}
	}
	start := time.Now()
	reply, err := m.trial.Provider.Complete(ctx, req)
	m.clock.extend(reply.Waited - granted) // a wait can end early

	if err == nil && reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage.Input, reply.Usage.Output = estimate(req.Messages...), estimate(reply.Message)
		reply.Usage.Estimated = true
	}
	call := Call{
		Started: start.UTC(), Model: reply.Model, URL: reply.URL, Usage: reply.Usage, Attempts: reply.Attempts,
		Latency: max(time.Since(start)-reply.Waited, 0), FirstToken: reply.FirstToken, Waited: reply.Waited,
	}
	if err != nil {
		call.Error = err.Error()
	} else {
		call.Attempts = max(call.Attempts, 1)
	}
	m.record(ctx, call, reply.Origin)
	return reply, err
}

// admit returns the reason, if there is one, for making no further call.
func (m *meter) admit(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halted == nil {
		m.offClock(func() { m.halted = m.trial.afford(ctx) })
	}
	m.refused = m.halted
	return m.halted
}

// record charges a call. What goes wrong here stops the next call, not the reply
// that is paid for.
func (m *meter) record(ctx context.Context, call Call, origin provider.Origin) {
	m.mu.Lock()
	defer m.mu.Unlock()
	number := len(m.calls)
	m.calls, m.answered = append(m.calls, call), m.answered || call.Error == ""
	if origin != "" && m.origin != provider.OriginScript {
		m.origin = origin
	}
	var err error
	if m.offClock(func() { err = m.trial.charge(ctx, m.job, m.started, number, call) }); err != nil {
		m.halted = err
	} else if m.trial.MaxDollars > 0 && call.Error == "" && call.Usage.Dollars == nil {
		m.halted, m.refused = ErrUnpriced, ErrUnpriced
	}
}

// offClock runs a use of the store, whose outage must not fail the task.
func (m *meter) offClock(use func()) {
	start := time.Now()
	m.clock.extend(storeTime)
	use()
	took := time.Since(start)
	m.clock.extend(took - storeTime)
	m.storing += took
}

// settle writes the accounts into r. It returns the reason, if there is one,
// for which the meter itself cut the attempt short.
func (m *meter) settle(r *Result) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.Origin, r.Duration = m.origin, max(r.Duration-m.storing, 0)
	r.SetCalls(m.calls)
	return m.refused
}

func estimate(messages ...provider.Message) (n int) {
	for _, m := range messages {
		n += tokens.PerMessage + tokens.Estimate(m.Text) + tokens.Estimate(m.Reasoning)
		for _, call := range m.Calls {
			n += tokens.Estimate(call.Name) + tokens.Estimate(string(call.Args))
		}
	}
	return n
}

// silent reports that the model was called and never answered.
func (m *meter) silent() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.calls) > 0 && !m.answered
}
