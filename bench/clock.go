package bench

import (
	"context"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/timelimit"
)

// stopping is kept back from a limit on the wall clock, so that the task has
// ended within it. Code that ignores the request to stop is killed after a second.
const stopping = 2 * time.Second

// A clock ends a context at a deadline that can be moved.
type clock struct {
	mu       sync.Mutex
	timer    *time.Timer
	deadline time.Time
}

// startClock applies the time limit of s to ctx. The clock is nil if the
// deadline cannot move.
func startClock(ctx context.Context, s Settings) (context.Context, *clock, context.CancelFunc) {
	limit := s.Limits.Time
	if limit == 0 {
		return ctx, nil, func() {}
	}
	ctx = timelimit.With(ctx, limit)
	if s.CountWaits {
		ctx, cancel := context.WithTimeout(ctx, limit-min(limit/4, stopping))
		return ctx, nil, cancel
	}
	ctx, cancel := context.WithCancelCause(ctx)
	c := &clock{deadline: time.Now().Add(limit), timer: time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })}
	return ctx, c, func() {
		c.timer.Stop()
		cancel(nil)
	}
}

func (c *clock) extend(d time.Duration) {
	if c == nil || d == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer.Stop() {
		c.deadline = c.deadline.Add(d)
		c.timer.Reset(time.Until(c.deadline))
	}
}
