package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A Transport is a started supervisor.
type Transport struct {
	// In and Out are its standard input and output.
	In  io.Writer
	Out io.Reader
	// Preamble is written to In before the first frame.
	Preamble []byte
	// Stderr collects what explains a supervisor's death. It must not be nil.
	Stderr *clip.Buffer
	// Stop ends the sandbox and returns when nothing of it is left. It must
	// unblock In and Out. The channel is closed when Out has ended.
	Stop func(ended <-chan struct{}) error
}

// A Session is an open sandbox. It runs two goroutines, [Session.receive] and
// [Session.transmit]. All else happens on the goroutines of its callers, or on
// those that they start for a command's input and for parallel functions, or on those
// of its connections.
type Session struct {
	// AfterClose is called at the end of each Close. An executor may replace it
	// before it hands the session out.
	AfterClose func() error
	// Opener is the executor, which sets it before it hands the session out.
	Opener sandbox.Opener

	plan      *Plan
	transport Transport
	output    *clip.Buffer     // of steps, and of what they left running
	screen    *terminal.Writer // before output, so that redrawing crowds nothing out
	network   *network         // nil without allowed hosts
	tap       tap              // copies output to the running step's caller

	life context.Context // its cause is why the session ended
	end  context.CancelCauseFunc
	stop func() error // stops the transport, once; life must have ended

	supervisor int // its process id on the host, if that has told

	reserved, stepping atomic.Bool
	parked             *step    // a suspended step, or nil; guarded by stepping
	notes              []string // for the next step; guarded likewise

	wake   chan struct{} // tells transmit to look at unsent
	mu     sync.Mutex    // guards the rest
	unsent []byte
	nextID uint32
	jobs   map[uint32]*job
}

// A StartError reports that the supervisor could not set the sandbox up. Another
// way of confining it may still work.
type StartError struct{ Reason string }

func (e *StartError) Error() string { return e.Reason }

// Start describes the sandbox to its supervisor and waits until it is ready. It
// stops the transport if it fails. The session takes over the plan.
func Start(ctx context.Context, t Transport, p *Plan) (*Session, error) {
	s := &Session{plan: p, transport: t, unsent: slices.Clip(t.Preamble), wake: make(chan struct{}, 1), jobs: map[uint32]*job{}}
	s.AfterClose = func() error { return nil }
	s.output = clip.Ends(p.Config.Limits.Output)
	s.screen = terminal.NewWriter(s.output)
	s.life, s.end = context.WithCancelCause(context.Background())
	s.network = newNetwork(s)
	// The job must exist before its answer can be received.
	first := s.begin(ctx, kindSpec, p.spec(), 0)
	defer first.finish()

	var loops sync.WaitGroup
	ended := make(chan struct{})
	loops.Go(func() { s.receive(ended) })
	loops.Go(s.transmit)
	s.stop = sync.OnceValue(func() error {
		defer s.network.wait()
		defer loops.Wait()
		return t.Stop(ended)
	})
	if err := s.awaitReady(ctx, first); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// awaitReady ignores the job's timer, since only the context bounds an opening.
func (s *Session) awaitReady(ctx context.Context, first *job) error {
	select {
	case f := <-first.frames:
		var ready struct{ PID int }
		_ = json.Unmarshal(f.body, &ready) // complete reports what is wrong with it
		s.supervisor = ready.PID
		return s.plan.complete(f.body)
	case <-s.life.Done():
		return &StartError{s.whyEnded()}
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Info describes the sandbox.
func (s *Session) Info() sandbox.Info {
	info := s.plan.Info
	info.Imports, info.Guards = slices.Clone(info.Imports), slices.Clone(info.Guards)
	info.Read, info.Write, info.Packages = slices.Clone(info.Read), slices.Clone(info.Write), slices.Clone(info.Packages)
	info.AllowHosts, info.SystemPaths = slices.Clone(info.AllowHosts), slices.Clone(info.SystemPaths)
	return info
}

// Reserve implements [sandbox.Reserver].
func (s *Session) Reserve() (release func(), err error) {
	if !s.reserved.CompareAndSwap(false, true) {
		return nil, sandbox.ErrBusy
	}
	// A second release must not end somebody else's reservation.
	return sync.OnceFunc(func() { s.reserved.Store(false) }), nil
}

// Refuse makes steps and commands return [sandbox.ErrClosed], ahead of Close.
func (s *Session) Refuse() { s.end(sandbox.ErrClosed) }

// Close ends the sandbox's processes and removes its private files. Steps and
// commands in progress return [sandbox.ErrClosed].
func (s *Session) Close() error {
	s.end(sandbox.ErrClosed)
	return errors.Join(s.stop(), s.AfterClose())
}

// broken returns the error for a session that has ended, or else nil.
func (s *Session) broken() error {
	if cause := context.Cause(s.life); cause == nil || errors.Is(cause, sandbox.ErrClosed) {
		return cause
	}
	return fmt.Errorf("sandbox: no longer usable: %s", s.whyEnded())
}

// whyEnded prefers the supervisor's standard error to the cause, which is often
// a bare EOF. It stops the sandbox first, so that all of that has arrived.
func (s *Session) whyEnded() string {
	_ = s.stop() // Close reports this
	said := strings.TrimSpace(s.transport.Stderr.String())
	return cmp.Or(clip.Middle(said, 2000), context.Cause(s.life).Error())
}
