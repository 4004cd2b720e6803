package wire

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

type (
	timerKey    struct{}
	deliveryKey struct{}
)

// A timer ends the context of one call.
type timer struct {
	outer *timer // of the call that this one is part of, if any
	limit time.Duration
	fail  context.CancelCauseFunc
	done  <-chan struct{}

	mu     sync.Mutex
	clock  *time.Timer
	pauses int
}

// WithTimeout returns a context for one call. Unlike a deadline, its limit can be
// held by [Pause]. [HTTP] also ends it, with a cause, if the reply cannot be read:
// left to the SDK, that would end the whole session.
func WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	t := &timer{outer: timerOf(parent), limit: limit, fail: cancel, done: ctx.Done()}
	t.clock = time.AfterFunc(limit, func() { cancel(fmt.Errorf("no answer in %v: %w", limit, context.DeadlineExceeded)) })
	context.AfterFunc(ctx, func() { t.clock.Stop() })
	return context.WithValue(ctx, timerKey{}, t), cancel
}

func timerOf(ctx context.Context) *timer {
	t, _ := ctx.Value(timerKey{}).(*timer)
	return t
}

// Awaited reports whether ctx belongs to a call that is still under way. The SDK also
// sends notices for which nobody waits, under the values of a call that has ended.
func Awaited(ctx context.Context) bool {
	t := timerOf(ctx)
	if t == nil {
		return false
	}
	select {
	case <-t.done:
		return false
	default:
		return true
	}
}

// Pause holds the limits of ctx while its call waits for a person. They start afresh
// at resume.
func Pause(ctx context.Context) (resume func()) {
	timerOf(ctx).hold(1)
	return func() { timerOf(ctx).hold(-1) }
}

func (t *timer) hold(change int) {
	for ; t != nil; t = t.outer {
		t.mu.Lock()
		t.pauses += change
		if t.pauses > 0 {
			t.clock.Stop()
		} else {
			t.clock.Reset(t.limit)
		}
		t.mu.Unlock()
	}
}

// A Delivery tells whether a call may have reached its server.
//
// It counts, since a call can be several messages, as after a redirect or with the notice
// that cancels it. Each counts from before it is sent until it is known not to be taken.
type Delivery struct{ messages atomic.Int32 }

// Track returns a context in which [Stream] and [HTTP] report to a new Delivery.
func Track(ctx context.Context) (context.Context, *Delivery) {
	d := new(Delivery)
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// Taken reports whether the server may have taken the call.
func (d *Delivery) Taken() bool { return d.messages.Load() > 0 }

// sending counts a message, and returns the function that takes it back.
func sending(ctx context.Context) (notTaken func()) {
	d, ok := ctx.Value(deliveryKey{}).(*Delivery)
	if !ok {
		return func() {}
	}
	d.messages.Add(1)
	return func() { d.messages.Add(-1) }
}
