// Package session is the host's side of the protocol that every executor
// speaks with the supervisor. An executor provides a [Transport] and gets a
// [sandbox.Sandbox].
package session

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A Transport is a started supervisor.
type Transport struct {
	// In and Out are its standard input and output.
	In  io.Writer
	Out io.Reader
	// Preamble is written to In first.
	Preamble []byte
	// Stderr, if set, collects what explains a supervisor's death.
	Stderr *Buffer
	// Stop ends the sandbox and returns when nothing of it is left. It must
	// unblock In and Out. The channel is closed when Out has ended.
	Stop func(ended <-chan struct{}) error
}

// A Session is an open sandbox.
type Session struct {
	config    sandbox.Config
	info      sandbox.Info
	transport Transport
	out       outbox
	output    Buffer           // of steps, and of what they left running
	screen    *terminal.Writer // before output, so that redrawing crowds nothing out

	life  context.Context // its cause is why the session ended
	end   context.CancelCauseFunc
	ended chan struct{}
	stop  func() error

	reserved, stepping atomic.Bool

	mu   sync.Mutex
	last uint32
	jobs map[uint32]*job
}

// A job is a step or a command in progress.
type job struct {
	id     uint32
	frames chan frame
	acks   chan struct{}
}

// backlog exceeds what an honest supervisor sends for one job unacknowledged.
const backlog = 32

// patience is how long an interrupted job may take to end before the
// supervisor is taken for dead.
const patience = 30 * time.Second

// A StartError reports that the supervisor could not set the sandbox up.
type StartError struct{ Reason string }

func (e *StartError) Error() string { return e.Reason }

// Start describes the sandbox to its supervisor and waits until it is ready. It
// stops the transport if it fails. The config must come from [Normalize].
func Start(ctx context.Context, t Transport, c sandbox.Config, info sandbox.Info, layout Layout) (*Session, error) {
	s := &Session{config: c, info: info, transport: t, ended: make(chan struct{}), jobs: map[uint32]*job{}}
	s.info.Imports = c.Imports
	s.out.w, s.output.Limit = t.In, c.Limits.Output
	s.screen = terminal.NewWriter(&s.output)
	s.life, s.end = context.WithCancelCause(context.Background())
	s.stop = sync.OnceValue(s.shutDown)
	first := s.begin()
	defer s.finish(first)
	go s.receive()

	body, err := json.Marshal(newSpec(c, info, layout))
	if err == nil {
		s.out.write(t.Preamble)
		s.out.send(kindSpec, 0, body)
		err = s.awaitReady(ctx, first)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) awaitReady(ctx context.Context, first *job) error {
	select {
	case f := <-first.frames:
		var ready struct{ Python string }
		if err := json.Unmarshal(f.body, &ready); err != nil {
			return fmt.Errorf("the supervisor's greeting: %w", err)
		}
		s.info.Python = ready.Python
		return nil
	case <-s.life.Done():
		return &StartError{s.explain(context.Cause(s.life))}
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Info describes the sandbox.
func (s *Session) Info() sandbox.Info {
	info := s.info
	info.Imports, info.Guards = slices.Clone(info.Imports), slices.Clone(info.Guards)
	return info
}

// Reserve implements [sandbox.Reserver].
func (s *Session) Reserve() (release func(), err error) {
	if !s.reserved.CompareAndSwap(false, true) {
		return nil, sandbox.ErrBusy
	}
	return sync.OnceFunc(func() { s.reserved.Store(false) }), nil
}

// Close ends the sandbox's processes and removes its private files. Steps and
// commands in progress return [sandbox.ErrClosed].
func (s *Session) Close() error {
	s.end(sandbox.ErrClosed)
	return s.stop()
}

func (s *Session) shutDown() error {
	s.out.close()
	err := s.transport.Stop(s.ended)
	<-s.ended
	s.out.idle.Wait()
	return err
}

// broken returns the error for a session that has ended.
func (s *Session) broken() error {
	cause := context.Cause(s.life)
	if errors.Is(cause, sandbox.ErrClosed) {
		return cause
	}
	return fmt.Errorf("sandbox: no longer usable: %s", s.explain(cause))
}

// explain stops the sandbox, so that all its last words have arrived.
func (s *Session) explain(cause error) string {
	_ = s.stop() // Close reports this
	if s.transport.Stderr != nil {
		if text := strings.TrimSpace(s.transport.Stderr.String()); text != "" {
			return clip.Middle(text, 2000)
		}
	}
	return cause.Error()
}

// usable returns the reason, if any, not to start a job.
func (s *Session) usable(ctx context.Context) error {
	if s.life.Err() != nil {
		return s.broken()
	}
	return ctx.Err()
}

func (s *Session) begin() *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &job{s.last, make(chan frame, backlog), make(chan struct{}, 1)}
	s.jobs[j.id] = j
	s.last = max(s.last+1, 1)
	return j
}

func (s *Session) finish(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.jobs, j.id)
}

// receive never waits for a job, so that a slow one cannot hold up the others.
func (s *Session) receive() {
	defer close(s.ended)
	r := bufio.NewReaderSize(s.transport.Out, 16<<10)
	for {
		f, err := readFrame(r)
		if err == nil {
			err = s.deliver(f)
		} else {
			err = fmt.Errorf("the supervisor has stopped (%w)", err)
		}
		if err != nil {
			s.end(err)
			_, _ = io.Copy(io.Discard, r)
			return
		}
	}
}

func (s *Session) deliver(f frame) error {
	if f.kind == kindFailed {
		return errors.New(clip.Middle(string(f.body), 2000))
	}
	if f.kind == kindOutput && f.job == 0 {
		_, err := s.screen.Write(f.body)
		return err
	}
	s.mu.Lock()
	j := s.jobs[f.job]
	s.mu.Unlock()
	switch {
	case j == nil:
	case f.kind == kindAck:
		select {
		case j.acks <- struct{}{}:
		default:
		}
	case len(j.frames) == backlog:
		return errors.New("the supervisor sent more than was asked for")
	default:
		j.frames <- f
	}
	return nil
}
