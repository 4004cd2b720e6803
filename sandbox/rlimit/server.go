package rlimit

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// A Server opens sandboxes by forking an interpreter that has already started.
// They share no state that code can change. They do share Python's hash seed and
// the layout of its memory.
//
// A Server is safe for concurrent use.
type Server struct {
	options Options

	mu        sync.Mutex
	closed    bool
	isolation Isolation            // settled by the first sandbox that opens
	launchers map[string]*launcher // by the interpreter's path
}

// NewServer starts a server for the interpreter that o names. A
// [sandbox.Config] that names another gets a process of its own on first use.
func NewServer(ctx context.Context, o Options) (*Server, error) {
	if o.Preload == nil {
		o.Preload = []string{"ast", "collections", "heapq", "math", "re", "traceback", "typing"}
	}
	s, err := newServer(o)
	if err != nil {
		return nil, err
	}
	// A trial finds out now whether, and how, this host can confine.
	box, err := s.Open(ctx, sandbox.Config{})
	if err == nil {
		err = box.Close()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func newServer(o Options) (*Server, error) {
	switch o.Isolation {
	case Auto, Namespaces, Landlock, Unconfined:
		return &Server{options: o, isolation: o.Isolation, launchers: map[string]*launcher{}}, nil
	}
	return nil, fmt.Errorf("rlimit: unknown isolation %q: use %q, %q or %q", o.Isolation, Namespaces, Landlock, Unconfined)
}

// Open implements [sandbox.Opener].
func (s *Server) Open(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	box, err := s.open(ctx, c)
	if err != nil {
		return nil, err
	}
	return box, nil
}

// Close stops the server and ends the sandboxes that are still open.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, l := range s.launchers {
		l.close()
	}
	clear(s.launchers)
	return nil
}

// A solitary sandbox has a server to itself.
type solitary struct {
	*session.Session
	server *Server
}

func (s solitary) Close() error { return errors.Join(s.Session.Close(), s.server.Close()) }
