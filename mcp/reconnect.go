package mcp

import (
	"context"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// retryPauses come before the further attempts to deliver one call. They give a server
// that is restarting about three seconds to listen again.
var retryPauses = [...]time.Duration{0, 250 * time.Millisecond, 750 * time.Millisecond, 2 * time.Second}

// A request is something that is asked of a server, in a single message unless
// repeating it is harmless.
type request func(context.Context, *session) error

// deliver makes a request, and makes it again only while the server is known not to have
// taken it. It returns the last session that it used, and whether the request was taken.
//
// A session is given up only when a request cannot be sent on it. A reply that breaks
// off, or a server out of reach, may be the network's fault, and the server then still
// holds the session's state.
func (c *Client) deliver(ctx context.Context, send request) (s *session, taken bool, err error) {
	for attempt := 0; ; attempt++ {
		s, err = c.connected(ctx)
		if err == nil {
			tracked, delivery := wire.Track(ctx)
			err = send(tracked, s)
			if err == nil || delivery.Taken() {
				return s, true, err
			}
			if _, unreachable := errors.AsType[*wire.UnreachableError](err); !unreachable && ctx.Err() == nil {
				s.lost.Store(true)
			}
		}
		if unauthorized(err) || attempt == len(retryPauses) || ctx.Err() != nil || !wait.For(ctx, retryPauses[attempt]) {
			return s, false, err
		}
	}
}

// connected returns the client's session, which it first replaces if that is lost.
func (c *Client) connected(ctx context.Context) (*session, error) {
	if err := c.replacing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.replacing.Release(1)
	old := c.session
	if c.open.Err() != nil {
		return nil, errClosed
	}
	if !old.lost.Load() {
		return old, nil
	}
	if old.process != nil {
		old.process.Stop() // first, since it may hold a port or a lock that the next one needs
	}
	ctx, cancel := wire.WithTimeout(ctx, c.config.StartTimeout)
	defer cancel(nil)
	s, err := c.dial(ctx)
	if err != nil && ctx.Err() != nil {
		return s, context.Cause(ctx)
	}
	if err != nil {
		return s, err
	}
	c.session = s
	c.closing.Go(old.close)
	if old.used.Load() {
		c.stateLost.Store(true)
	}
	c.config.Logger.Warn("mcp: the session was lost, and a new one has begun")
	return s, nil
}
