package container

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/guest"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// A Set holds an executor's open sandboxes, so that closing it closes them. The
// zero value is empty.
type Set struct {
	opening sync.RWMutex // held for reading while a container starts
	closed  bool

	mu   sync.Mutex
	open map[string]*session.Session
}

// Open starts the planned container with start, and the session in it.
func (s *Set) Open(ctx context.Context, p *Plan, start func() (session.Transport, error)) (sandbox.Sandbox, error) {
	s.opening.RLock()
	defer s.opening.RUnlock()
	if s.closed {
		return nil, sandbox.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t, err := start()
	if err != nil {
		return nil, p.Explain(err)
	}
	stop := t.Stop
	t.Preamble = guest.Source()
	t.Stop = func(ended <-chan struct{}) error {
		defer s.update(func() { delete(s.open, p.Info.ID) })
		return stop(ended)
	}
	box, err := session.Start(ctx, t, p.Config, p.Info, p.Layout)
	if err != nil {
		return nil, p.Explain(err)
	}
	s.update(func() { s.open[p.Info.ID] = box })
	return box, nil
}

func (s *Set) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[string]*session.Session{}
	}
	change()
}

// Close closes the sandboxes, and refuses new ones.
func (s *Set) Close() error {
	s.opening.Lock()
	defer s.opening.Unlock()
	s.closed = true
	var boxes []*session.Session
	s.update(func() { boxes = slices.Collect(maps.Values(s.open)) })
	errs := make([]error, len(boxes))
	var wg sync.WaitGroup
	for i, box := range boxes {
		wg.Go(func() { errs[i] = box.Close() })
	}
	wg.Wait()
	return errors.Join(errs...)
}
