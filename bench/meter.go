package bench

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

// A meter is the provider of one job. It keeps the job's accounts, and stops
// its clock during waits on rate limits.
type meter struct {
	provider provider.Provider
	clock    *clock // nil if waits count

	mu       sync.Mutex
	calls    []Call
	origin   provider.Origin
	answered bool
}

func (m *meter) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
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
	reply, err := m.provider.Complete(ctx, req)
	m.clock.extend(reply.Waited - granted) // a wait can end early

	call := Call{
		Started: start.UTC(), Model: reply.Model, URL: reply.URL, Usage: reply.Usage, Attempts: reply.Attempts,
		Latency: max(time.Since(start)-reply.Waited, 0), FirstToken: reply.FirstToken, Waited: reply.Waited,
	}
	if err != nil {
		call.Error = err.Error()
	} else {
		call.Attempts = max(call.Attempts, 1)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls, m.answered = append(m.calls, call), m.answered || err == nil
	if reply.Origin != "" && m.origin != provider.OriginScript {
		m.origin = reply.Origin
	}
	return reply, err
}

// settle writes the accounts into r.
func (m *meter) settle(r *Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.Calls, r.Origin = m.calls, m.origin
	for _, call := range m.calls {
		r.Usage = r.Usage.Add(call.Usage)
		r.Requests += call.Attempts
		r.Waited += call.Waited
	}
	// A Runner estimates what a provider does not report.
	if u := r.Trajectory.Usage; r.Usage.Input+r.Usage.Output == 0 && u.Input+u.Output > 0 {
		r.Usage = u
	}
}

// silent reports that the model was called and never answered.
func (m *meter) silent() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.calls) > 0 && !m.answered
}
