// Package rlimit runs real CPython confined by the Linux kernel, with no daemon
// and no need for root.
//
// [Open] starts one sandbox. For many, a [Server] starts the interpreter once
// and forks it for each, or with [Options.Warm] keeps some ready. With namespaces, a
// sandbox can be copied by [sandbox.Fork].
//
// Code sees the system's programs and libraries, its interpreter, and the paths
// in its [sandbox.Config]. Where the host allows user namespaces, nothing else
// exists for it. Where it does not, as on stock Ubuntu 24.04 or inside Docker,
// Landlock and seccomp deny the rest. If neither works, opening fails with
// [ErrUnconfined]. [sandbox.Info.Guards] lists what is in force.
//
// On other systems than Linux, use package docker.
package rlimit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// ErrUnconfined reports that this host cannot keep code from its files and
// network by the means of this package.
var ErrUnconfined = errors.New("rlimit: cannot confine code on this host")

// Isolation is a way of confining code.
type Isolation string

// The ways of confining code.
const (
	// Auto is Namespaces where that works, and otherwise Landlock.
	Auto Isolation = ""
	// Namespaces gives code its own users, mounts, processes and network, under
	// seccomp and, if the kernel has it, Landlock. It needs Linux 5.12.
	Namespaces Isolation = "namespaces"
	// Landlock confines code with Landlock and seccomp alone. It needs Linux 5.13.
	// Code has no sockets, not even on loopback, and no /dev/shm, so most of
	// multiprocessing fails. It can see that other files and processes exist.
	Landlock Isolation = "landlock"
	// Unconfined applies the limits and nothing else: code can do whatever the
	// calling program can. It is for hosts that are a sandbox themselves.
	Unconfined Isolation = "unconfined"
)

// Options configure the executor. The zero value is ready to use.
type Options struct {
	Isolation Isolation
	// Python is the interpreter for a [sandbox.Config] that names none. The
	// default is python3 or python on PATH. A name is resolved once in a process.
	Python string
	// Preload names modules to import before forking, so that the sandboxes of a
	// [Server] find them loaded. They are imported unconfined, and must start no
	// threads and open no files that stay open. If it is nil, a Server imports a
	// few standard modules that are common and slow to load, such as re and typing.
	// A sandbox whose Packages replace any module that these load gets none of them.
	Preload []string
	// Warm is the number of sandboxes that a [Server] keeps ready, each for one use. They
	// have the configs of the latest calls of Open, and at first the zero one. A config with a
	// Workspace, Write or a Resolver that == cannot compare is always opened on demand.
	// With Warm, closing a sandbox that is [sandbox.Info.Contained] does not wait for its
	// processes to end. [Server.Close] waits for them.
	Warm int
}

// Open starts a sandbox with the default [Options].
func Open(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	return Options{}.Open(ctx, c)
}

// Open starts a sandbox in a new interpreter. It makes Options a [sandbox.Opener].
func (o Options) Open(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	o.Warm = 0
	s := newServer(o)
	defer s.release() // so it lasts as long as the sandbox and its forks
	return s.Open(ctx, c)
}

// A Server opens sandboxes by forking an interpreter that has already started.
// They share no state that code can change. They do share Python's hash seed and
// the layout of its memory.
//
// A Server is safe for concurrent use.
type Server struct {
	options Options
	pool    *pool
	// users counts the owner and the open sandboxes. Only [Options.Open] gives up the owner's
	// share, so that the last sandbox closes the server.
	users atomic.Int64

	mu        sync.Mutex
	closed    bool
	isolation Isolation // chosen by the first sandbox that opens
	launchers map[launcherKey]*launcher
	sessions  map[*session.Session]bool // of the sandboxes that are handed out and still open
}

type launcherKey struct {
	python    string // its path
	preloaded bool
}

// NewServer starts a server for the interpreter that o names. A
// [sandbox.Config] that names another gets a process of its own on first use.
func NewServer(ctx context.Context, o Options) (*Server, error) {
	if o.Preload == nil {
		o.Preload = []string{"ast", "collections", "heapq", "math", "re", "traceback", "typing"}
	}
	if o.Warm < 0 {
		return nil, fmt.Errorf("rlimit: Warm is negative: %d", o.Warm)
	}
	s := newServer(o)
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func newServer(o Options) *Server {
	s := &Server{options: o, pool: newPool(0), isolation: o.Isolation, launchers: map[launcherKey]*launcher{}}
	s.sessions = map[*session.Session]bool{}
	s.users.Store(1)
	return s
}

func (s *Server) release() {
	if s.users.Add(-1) == 0 {
		_ = s.Close() // it does not fail
	}
}

// Close stops the server and ends the sandboxes that are still open. Their steps and
// commands then return [sandbox.ErrClosed].
func (s *Server) Close() error {
	s.pool.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for open := range s.sessions {
		open.Refuse() // first, or it would take the end of its launcher for a crash
	}
	for _, l := range s.launchers {
		l.close()
	}
	clear(s.launchers)
	return nil
}
