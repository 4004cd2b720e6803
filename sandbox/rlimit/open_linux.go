package rlimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// open tries the ways of confining in turn until one has worked. From then on it
// uses only that one, so that a passing fault cannot give a later sandbox fewer guards.
func (s *Server) open(ctx context.Context, c sandbox.Config) (*session.Session, error) {
	if c.Image != "" {
		return nil, fmt.Errorf("rlimit: cannot run the image %s: use the containerd or docker executor", c.Image)
	}
	c, err := session.Normalize(c)
	if err != nil {
		return nil, err
	}
	l, err := s.launcher(ctx, cmp.Or(c.Python, s.options.Python))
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
		box, err := start(ctx, l, c, mode)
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

func start(ctx context.Context, l *launcher, c sandbox.Config, mode Isolation) (*session.Session, error) {
	p, err := newPlan(c, l.system, mode)
	if err != nil {
		return nil, err
	}
	transport, err := l.fork(p.Folder, p.cloneFlags)
	if err != nil {
		return nil, err
	}
	return session.Start(ctx, transport, p.Plan)
}

// launcher returns the running launcher for an interpreter, and replaces one that has died.
func (s *Server) launcher(ctx context.Context, name string) (*launcher, error) {
	python, err := findInterpreter(ctx, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, sandbox.ErrClosed
	}
	if l := s.launchers[python.path]; l != nil {
		select {
		case <-l.exited:
			l.close()
		default:
			return l, nil
		}
	}
	l, err := startLauncher(ctx, python, s.options.Preload)
	if err != nil {
		return nil, err
	}
	s.launchers[python.path] = l
	return l, nil
}
