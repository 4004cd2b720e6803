package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Prepare starts the worker of a new session, and has it go through a step that leaves
// no trace, so that the first real one finds its pages copied.
func (s *Session) Prepare(ctx context.Context) error {
	request, _ := encodeStep(sandbox.Code{Source: "len([1, 'a'])"}) // only functions can be wrong
	_, err := s.serve(&step{job: s.begin(ctx, kindPrepare, request, stopTime)})
	return err
}

// Ended reports whether the session is of no further use.
func (s *Session) Ended() bool { return s.life.Err() != nil }

// Hold keeps steps from starting until release is called. It returns
// [sandbox.ErrBusy] if one is running or suspended.
func (s *Session) Hold() (release func(), err error) {
	if err := s.broken(); err != nil {
		return nil, err
	}
	if !s.stepping.CompareAndSwap(false, true) {
		return nil, sandbox.ErrBusy
	}
	if s.parked != nil {
		s.stepping.Store(false)
		return nil, sandbox.ErrBusy
	}
	return func() { s.stepping.Store(false) }, nil
}

// A Spare names a sleeping copy of a worker.
type Spare struct {
	// Parent is the supervisor's process id on the host, and PID the spare's in the sandbox.
	Parent, PID int
}

// Freeze returns a new spare of a session that is held. Its PID is 0 if there are
// no variables, unless it is to be blank: one for another's memory to replace.
func (s *Session) Freeze(ctx context.Context, blank bool) (Spare, error) {
	var request []byte
	if blank {
		request = []byte("blank")
	}
	j := s.begin(ctx, kindFreeze, request, 0)
	defer j.finish()
	// It is not interrupted, which could cost the variables. A late spare is as good as any.
	select {
	case f := <-j.frames:
		e := parseExit(f.body)
		if e.Reason == "processes" {
			return Spare{}, errors.New("the sandbox has no room for another process")
		} else if e.Reason != "" {
			return Spare{}, errors.New("the variables have been lost since the last step")
		}
		return Spare{s.supervisor, e.Code}, nil
	case <-j.timer.C:
		return Spare{}, errors.New("a thread of an earlier step keeps Python from answering")
	case <-s.life.Done():
		return Spare{}, s.broken()
	case <-ctx.Done():
		return Spare{}, ctx.Err()
	}
}

// Thaw makes the blank spare of a new session its worker, once that has the memory of
// original, which is held. After an error the session is of no further use.
func (s *Session) Thaw(ctx context.Context, original *Session) error {
	s.notes = slices.Clone(original.notes) // it may be a fork that has had no step yet
	j := s.begin(ctx, kindThaw, nil, stopTime)
	defer j.finish()
	var r struct {
		Closed  []string
		Threads bool
	}
	for {
		f, err := j.next()
		if err != nil {
			return err
		}
		if f.kind == kindReport {
			_ = json.Unmarshal(f.body, &r) // it could only keep a note from the code's own next step
		}
		if f.kind != kindDone {
			continue
		}
		if parseExit(f.body).Variables != sandbox.RolledBack {
			return cmp.Or(j.err, errors.New("the copy of Python did not start"))
		}
		const copied = "This session is a copy of another, so "
		if len(r.Closed) > 0 {
			s.notes = append(s.notes, copied+"the files and database connections that were open on these are now closed: "+
				clip.Line(strings.Join(r.Closed, ", "), 1000)+". Open them again.")
		}
		if r.Threads {
			s.notes = append(s.notes, copied+"the threads that were running are gone. A pool that had some, such as a ThreadPoolExecutor or that of polars, will hang.")
		}
		return j.err
	}
}
