package rlimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/packages"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// Open implements [sandbox.Opener]. With [Auto] it tries the ways of confining in
// turn until one has worked. From then on it uses only that one, so that a passing
// fault cannot give a later sandbox fewer guards.
func (s *Server) Open(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	if mode := s.options.Isolation; !slices.Contains([]Isolation{Auto, Namespaces, Landlock, Unconfined}, mode) {
		return nil, fmt.Errorf("rlimit: unknown isolation %q: use %q, %q or %q", mode, Namespaces, Landlock, Unconfined)
	}
	if c.Image != "" {
		return nil, fmt.Errorf("rlimit: cannot run the image %s: use the containerd or docker executor", c.Image)
	}
	c, err := s.providePackages(ctx, c)
	if err != nil {
		return nil, err
	}
	c, err = session.Normalize(c)
	if err != nil {
		return nil, err
	}
	python := cmp.Or(c.Python, s.options.Python)
	l, err := s.launcher(ctx, python, s.options.Preload)
	if err == nil && packages.Replace(c, l.modules) {
		// A module cannot be unloaded: those that have imported it would go on using it beside the new one.
		l, err = s.launcher(ctx, python, nil)
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	modes, chosen := []Isolation{s.isolation}, s.isolation != s.options.Isolation
	s.mu.Unlock()
	if modes[0] == Auto {
		modes = []Isolation{Namespaces, Landlock}
	}

	var reasons string
	for _, mode := range modes {
		box, err := s.open(ctx, spec{launcher: l, mode: mode, config: c})
		if err == nil {
			s.mu.Lock()
			s.isolation = cmp.Or(s.isolation, mode)
			s.mu.Unlock()
			return box, nil
		}
		if _, refused := errors.AsType[*session.StartError](err); !refused || chosen || mode == Unconfined {
			return nil, fmt.Errorf("rlimit: %w", err)
		}
		reasons += fmt.Sprintf("%s: %v; ", mode, err)
	}
	return nil, fmt.Errorf("%w: %sallow user namespaces or enable Landlock, use the containerd or docker executor, "+
		"or, if this host is a sandbox itself, choose rlimit.Unconfined", ErrUnconfined, reasons)
}

// prepare finds out whether, and how, this host can confine, and fills the pool.
func (s *Server) prepare(ctx context.Context) error {
	trial, err := s.Open(ctx, sandbox.Config{})
	if err != nil {
		return err
	}
	b := trial.(*box)
	if err := b.Session.Close(); err != nil {
		return err
	}
	s.pool = newPool(s.options.Warm)
	s.pool.fill(ctx, b.spec)
	return ctx.Err()
}

// launcher returns the running launcher for an interpreter, and replaces one that has died.
func (s *Server) launcher(ctx context.Context, name string, preload []string) (*launcher, error) {
	python, err := findInterpreter(ctx, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, sandbox.ErrClosed
	}
	key := launcherKey{python.path, len(preload) > 0}
	if l := s.launchers[key]; l != nil {
		select {
		case <-l.exited:
			l.close()
		default:
			return l, nil
		}
	}
	l, err := startLauncher(ctx, python, preload)
	if err == nil {
		s.launchers[key] = l
	}
	return l, err
}
