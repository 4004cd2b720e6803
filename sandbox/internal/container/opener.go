package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/guest"
	"github.com/agentsmith/agentsmith/sandbox/internal/packages"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// An Opener is what the container executors share: it plans a container, pulls its
// image, starts the session in it, and closes what is still open at the end. An
// executor provides the four functions.
type Opener struct {
	Engine
	NoPull   bool
	Progress func(sandbox.Progress)

	Has func(ctx context.Context, image string) (bool, error)
	// Digest returns a text that differs between any two images, whatever their names.
	Digest func(ctx context.Context, image string) (string, error)
	Pull   func(ctx context.Context, image string, progress func(sandbox.Progress)) error
	Start  func(context.Context, *Plan) (session.Transport, error)

	// opening is held for reading while a container starts, so that Close misses
	// none. It is not held during a pull, which can take hours.
	opening sync.RWMutex
	closed  bool
	open    sync.Map // the sessions are its keys
	// trusted is set once the runtime has protected a canary.
	trusted atomic.Bool
}

// Open implements [sandbox.Opener].
func (o *Opener) Open(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	p, err := NewPlan(c, o.Engine)
	if err == nil {
		err = o.ensureImage(ctx, p.Config.Image)
	}
	if err != nil {
		return nil, err
	}
	if len(c.Packages) > 0 {
		return o.openWithPackages(ctx, p.Config)
	}
	o.opening.RLock()
	defer o.opening.RUnlock()
	if o.closed {
		return nil, sandbox.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	start := o.start
	if o.ownKernel() && (o.MountsFiles || len(p.Config.Read) > 0) && !o.trusted.Load() {
		start = o.startOnTrial
	}
	box, err := start(ctx, p)
	if err != nil {
		return nil, p.explain(err)
	}
	box.Opener = o
	box.AfterClose = func() error {
		o.open.Delete(box)
		return nil
	}
	o.open.Store(box, nil)
	return box, nil
}

func (o *Opener) start(ctx context.Context, p *Plan) (*session.Session, error) {
	t, err := o.Start(ctx, p)
	if err != nil {
		return nil, err
	}
	t.Preamble = guest.Source() // the image's Python is unknown, so it cannot come compiled
	return session.Start(ctx, t, p.Plan)
}

// startOnTrial is like start, but fails if the runtime does not protect a [canary].
func (o *Opener) startOnTrial(ctx context.Context, p *Plan) (*session.Session, error) {
	c, err := newCanary(p)
	if err != nil {
		return nil, err
	}
	defer c.remove()
	box, err := o.start(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := c.check(ctx, box, o.Runtime); err != nil {
		return nil, errors.Join(err, box.Close())
	}
	o.trusted.Store(true)
	return box, nil
}

// openWithPackages keeps an environment for each image, since what is compiled in one
// may not load in another, and since an image's own code takes part in the build.
func (o *Opener) openWithPackages(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	digest, err := o.Digest(ctx, c.Image)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", o.Name, c.Image, err)
	}
	c, err = packages.Provide(ctx, o, fmt.Sprintln("image", digest, c.Python), c)
	if err != nil {
		return nil, err
	}
	return o.Open(ctx, c)
}

func (o *Opener) ensureImage(ctx context.Context, image string) error {
	if present, err := o.Has(ctx, image); err != nil || present {
		return err
	}
	if o.NoPull {
		return fmt.Errorf("%s: the image %s is not present; pull or import it first", o.Name, image)
	}
	return o.Pull(ctx, image, o.Progress)
}

// Close closes the sandboxes, all at once since each takes a while, and refuses
// new ones.
func (o *Opener) Close() (err error) {
	o.opening.Lock()
	defer o.opening.Unlock()
	o.closed = true
	results, count := make(chan error), 0
	for box := range o.open.Range {
		count++
		go func() { results <- box.(io.Closer).Close() }()
	}
	for range count {
		err = errors.Join(err, <-results)
	}
	return err
}

// A RateLimitError is a registry's refusal to serve more for now.
type RateLimitError struct {
	// RetryAfter is the pause that the registry asked for, or 0.
	RetryAfter time.Duration
}

func (RateLimitError) Error() string { return "the registry's rate limit is reached" }

const (
	firstPause, longestPause = time.Second, 5 * time.Minute
	// longestAsked keeps one wrong header from stalling a run for days.
	longestAsked = time.Hour
)

// RetryPull calls pull until it ends without a [RateLimitError], and tells
// progress, unless that is nil, of each pause. Only ctx bounds the tries, since
// a quota can take hours to come back and every other image would fail as well.
func (o *Opener) RetryPull(ctx context.Context, image string, progress func(sandbox.Progress), pull func() error) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := pull()
		if err == nil {
			return nil
		}
		limit, limited := errors.AsType[RateLimitError](err)
		if !limited {
			return fmt.Errorf("%s: pull %s: %w", o.Name, image, err)
		}
		length := max(pause, min(limit.RetryAfter, longestAsked))
		if progress != nil {
			progress(sandbox.Progress{Image: image, Pause: length})
		}
		if !wait.For(ctx, length) {
			return fmt.Errorf("%s: pull %s: %w while waiting: %w", o.Name, image, ctx.Err(), limit)
		}
	}
}
