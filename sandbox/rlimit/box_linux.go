package rlimit

import (
	"context"
	"errors"
	"sync"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// A spec is all that makes one sandbox like another.
type spec struct {
	launcher *launcher
	mode     Isolation
	config   sandbox.Config // normalized
	// inherited is set for the fork of a sandbox that may write to the host, and for its forks.
	inherited *grants
}

// A box is an open sandbox.
type box struct {
	*session.Session
	spec
	plan    *plan
	server  *Server // nil until it is handed out
	forking chan struct{}
	closing sync.Once
}

// start opens a new sandbox.
func (s spec) start(ctx context.Context) (*box, error) {
	p, err := newPlan(s.config, s.launcher.system, s.mode, s.inherited)
	if err != nil {
		return nil, err
	}
	opened, err := s.launcher.open(ctx, p)
	if err != nil {
		return nil, err
	}
	return &box{Session: opened, spec: s, plan: p, forking: make(chan struct{}, 1)}, nil
}

// open returns a sandbox that is ready, or else a new one.
func (s *Server) open(ctx context.Context, want spec) (b *box, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.users.Add(1)
	b = s.pool.take(ctx, want)
	if b == nil {
		b, err = want.start(ctx)
	}
	if err != nil {
		s.release()
		return nil, err
	}
	b.server, b.Opener = s, s
	if !s.track(b) {
		return nil, errors.Join(sandbox.ErrClosed, b.Close())
	}
	return b, nil
}

// track has Close end b. It reports false if the server was closed while b opened.
func (s *Server) track(b *box) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[b.Session] = true
	return !s.closed
}

func (s *Server) untrack(b *box) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, b.Session)
}

// Close ends the sandbox. A server with a pool does not keep the caller waiting for
// that if the sandbox's last moments can change nothing outside it.
func (b *box) Close() (err error) {
	defer b.server.untrack(b)
	if b.server.options.Warm > 0 && b.plan.Info.Contained {
		b.Refuse()
		b.closing.Do(func() { b.server.pool.discard(b) })
		return nil
	}
	err = b.Session.Close()
	b.closing.Do(b.server.release)
	return err
}
