package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// suspending reports whether the step is to be parked once no function runs.
func (st *step) suspending() bool { return st.held && !st.interrupted }

// park stops the step's time, and reports whether the step can be left as it is.
// Otherwise it has died or its context has ended, and it must be seen to its end.
func (st *step) park() (bool, error) {
	st.stopClock()
	err := st.confirm(kindPause)
	return err == nil && st.exit == nil && st.ctx.Err() == nil, err
}

// confirm sends a Pause or a Continue, and waits for its Ack or else the step's end.
// The supervisor answers at once, so the wait is not worth cutting short.
func (st *step) confirm(kind byte) error {
	st.send(kind, nil)
	st.allow(stopTime)
	defer st.timer.Stop()
	for st.exit == nil {
		select {
		case <-st.acks:
			return nil
		case f := <-st.frames:
			st.take(f)
		case <-st.timer.C:
			st.session.end(errSilent)
		case <-st.session.life.Done():
			return st.session.broken()
		}
	}
	return nil
}

// resume continues the parked step. One that has died stays parked, so that the
// next step can say what became of the variables.
func (s *Session) resume(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	st := s.parked
	if st == nil || st.ticket != code.Resume {
		return sandbox.Result{}, sandbox.ErrNotSuspended
	}
	if err := st.confirm(kindContinue); err != nil {
		return sandbox.Result{}, err
	}
	if st.exit != nil {
		return sandbox.Result{}, fmt.Errorf("%w: it has ended meanwhile", sandbox.ErrNotSuspended)
	}
	s.parked = nil
	st.ctx, st.funcs, st.held, st.start = ctx, code.Funcs, false, time.Now()
	st.stream = s.startStream(code.Output)
	st.allow(st.left)
	return s.serve(st)
}

// replace ends the parked step and runs another, whose result says what that cost.
func (s *Session) replace(ctx context.Context, code sandbox.Code, request []byte) (sandbox.Result, error) {
	old := s.parked
	s.parked = nil
	old.interrupt(errors.New("replaced"))
	dropped, _ := s.serve(old) // if the session has broken, that shows below

	var result sandbox.Result
	err := cmp.Or(s.broken(), ctx.Err())
	if err == nil {
		result, err = s.serve(s.beginStep(ctx, code, request))
	}
	if dropped.Variables == sandbox.Kept {
		return result, err
	}
	if result.Variables != sandbox.Lost {
		result.Variables = dropped.Variables
	}
	notes := []string{"The step that was waiting before this one was killed. What it had put in variables was gone when this one began."}
	notes = append(notes, old.report.closedNote()...)
	result.Notes = append(notes, result.Notes...)
	return result, err
}
