package openai

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

const (
	// shortWait is the longest hint that a limit by the minute gives.
	shortWait = 65 * time.Second
	// retirement is how long a spent or rejected key stays out of use when the
	// provider names no reset. A program that runs for days then tries it again.
	retirement = time.Hour
	// maxAttempts ends a call whose server keeps asking for tiny waits.
	maxAttempts = 200
	// maxUnreached is the number of failures allowed to an endpoint that has
	// never answered: its URL is likely wrong, or its server not started.
	maxUnreached = 3
)

// A failure is an attempt that went wrong.
type failure struct {
	err *Error
	complaint
	// again asks for another attempt at once, since the request has been changed.
	again bool
	// final forbids another attempt.
	final bool
	// unreached reports that no connection was made.
	unreached bool
}

// A retrier takes one call through its attempts.
type retrier struct {
	*Client
	onWait func(provider.Wait)

	attempts, failures int
	paused, waited     time.Duration // all pauses, and those for rate limits
	doubted            map[*key]bool // keys that got a retry in spite of a daily limit
}

// run calls try with one key after another until it succeeds or hope is lost.
func (r *retrier) run(ctx context.Context, try func(ctx context.Context, secret string) *failure) error {
	for {
		k, err := r.awaitKey(ctx)
		if err != nil {
			return err
		}
		r.attempts++
		f := r.attempt(ctx, k, try)
		switch {
		case f == nil:
			r.config.Pool.succeed(k, r.config.Model)
			return nil
		case ctx.Err() != nil:
			return r.ended(ctx)
		case f.again:
			continue
		case f.final || r.attempts >= maxAttempts:
			return f.err
		}
		if err := r.recover(ctx, k, f); err != nil {
			return err
		}
	}
}

func (r *retrier) attempt(ctx context.Context, k *key, try func(context.Context, string) *failure) *failure {
	ctx, cancel := context.WithTimeout(ctx, r.config.Timeout)
	defer cancel()
	f := try(ctx, k.secret)
	if f != nil && f.status == 0 && ctx.Err() != nil {
		f.err.Message = fmt.Sprintf("no complete response within %v", r.config.Timeout)
	}
	return f
}

// recover prepares the next attempt, or returns the error that ends the call.
func (r *retrier) recover(ctx context.Context, k *key, f *failure) error {
	pool, where, hint := r.config.Pool, f.scope(r.config.Model, r.preset), f.err.RetryAfter
	if r.doubtful(k, f) {
		f.err.Kind = provider.ErrRateLimit
	}
	switch {
	case errors.Is(f.err, provider.ErrRateLimit):
		pool.rest(k, where, f.err, false, func(strikes int) time.Duration {
			if hint > 0 {
				return hint
			}
			return r.backoff(strikes, 64)
		})
	case errors.Is(f.err, provider.ErrQuota), errors.Is(f.err, provider.ErrAuth):
		if k.secret == "" && errors.Is(f.err, provider.ErrAuth) {
			return f.err // there is no key to retire
		}
		if hint <= shortWait {
			hint = retirement
		}
		pool.rest(k, where, f.err, true, func(int) time.Duration { return hint })
	case errors.Is(f.err, provider.ErrTransient):
		r.failures++
		if r.failures >= r.config.MaxFailures || f.unreached && !r.reached.Load() && r.failures >= maxUnreached {
			return f.err
		}
		if hint == 0 {
			hint = r.backoff(r.failures, 16)
		}
		return r.pause(ctx, hint, f.err)
	default:
		return f.err
	}
	return nil
}

// doubtful reports, once for each key, whether f names a daily limit and yet
// asks for a short wait. Only a retry can tell which of the two is true.
func (r *retrier) doubtful(k *key, f *failure) bool {
	hint := f.err.RetryAfter
	if !errors.Is(f.err, provider.ErrQuota) || hint == 0 || hint > shortWait || f.limitIsZero() || f.outOfCredit() || r.doubted[k] {
		return false
	}
	if r.doubted == nil {
		r.doubted = map[*key]bool{}
	}
	r.doubted[k] = true
	return true
}

// backoff is the pause after the nth failure: it doubles up to most times the first.
func (r *retrier) backoff(n, most int) time.Duration {
	return r.config.Backoff * time.Duration(min(1<<min(n-1, 16), most))
}

func (r *retrier) awaitKey(ctx context.Context) (*key, error) {
	for ctx.Err() == nil {
		k, rest := r.config.Pool.take(r.config.Model)
		if k != nil {
			return k, nil
		}
		cause, left := *rest.cause, time.Until(rest.until)
		if cause.RetryAfter > 0 {
			cause.RetryAfter = min(cause.RetryAfter, left)
		}
		if rest.retired {
			return nil, &cause
		}
		if err := r.pause(ctx, left, &cause); err != nil {
			return nil, err
		}
	}
	return nil, r.ended(ctx)
}

// pause sleeps for d and some jitter. It returns cause at once if d does not
// fit in the time that is left.
func (r *retrier) pause(ctx context.Context, d time.Duration, cause *Error) error {
	room := r.config.MaxWait - r.paused
	if deadline, ok := ctx.Deadline(); ok {
		room = min(room, time.Until(deadline))
	}
	if d = max(d, 0); d >= room {
		return cause
	}
	d += rand.N(min(d/4, (room-d)/2) + 1)
	if r.onWait != nil {
		r.onWait(provider.Wait{Duration: d, Cause: cause})
	}
	start := time.Now()
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	r.paused += time.Since(start)
	if errors.Is(cause, provider.ErrRateLimit) {
		r.waited += time.Since(start)
	}
	if ctx.Err() != nil {
		return r.ended(ctx)
	}
	return nil
}

// ended is the error for a call that its context ended. It matches both the
// context's error and its cause.
func (r *retrier) ended(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return fmt.Errorf("%s: %w: %w", r.url, ctx.Err(), cause)
	}
	return fmt.Errorf("%s: %w", r.url, context.Cause(ctx))
}
