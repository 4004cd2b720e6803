package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/sandbox"
)

// finallyTime is how long code may take over its finally blocks after a final function.
const finallyTime = 2 * time.Second

// A step is a job that runs code. It lasts for one call of Exec, or for several if
// it is suspended.
type step struct {
	*job
	ticket string // while it is parked
	funcs  []sandbox.Func
	left   time.Duration // its time, while the clock is stopped
	stream *stream       // to the caller's Output, or nil

	arrived  int        // counts its calls
	waiting  []*call    // not started, or to be made anew, in order of arrival
	running  int        // functions under way
	returned chan *call // from the goroutines of parallel functions
	answered []*call    // whose Answers are still to be sent
	held     bool       // a function has returned ErrSuspend
	finished bool       // a final function has returned

	report report
	exit   *exit // nil until Done
}

// A report is the body of a Report frame: the worker's account of a step.
type report struct {
	Kind, Value, Error string
	Notes              []string
	Status             int
	Closed             []string // files, by a roll-back
	shown
}

// closedNote returns the note, if any, on the files that a roll-back has closed.
func (r report) closedNote() []string {
	if len(r.Closed) == 0 {
		return nil
	}
	return []string{"What the step wrote to files stays, so the files and database connections that were open on these are now closed: " +
		clip.Line(strings.Join(r.Closed, ", "), 1000) + ". Open them again. What was not flushed or committed is lost."}
}

// breaks keeps a carriage return in a message from drawing over the traceback.
var breaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Exec implements [sandbox.Executor].
func (s *Session) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	request, err := encodeStep(code)
	if err := cmp.Or(s.broken(), ctx.Err(), err); err != nil {
		return sandbox.Result{}, err
	}
	if len(request) > maxBody {
		return sandbox.Result{Status: sandbox.Failed, Error: "The code is longer than " + size(maxBody) + "."}, nil
	}
	if !s.stepping.CompareAndSwap(false, true) {
		return sandbox.Result{}, sandbox.ErrBusy
	}
	defer s.stepping.Store(false)

	switch {
	case code.Resume != "":
		return s.resume(ctx, code)
	case s.parked != nil:
		return s.replace(ctx, code, request)
	}
	return s.serve(s.beginStep(ctx, code, request))
}

func (s *Session) beginStep(ctx context.Context, code sandbox.Code, request []byte) *step {
	stream := s.startStream(code.Output)
	j := s.begin(ctx, kindExec, request, code.Timeout)
	return &step{job: j, funcs: code.Funcs, stream: stream, returned: make(chan *call, maxCalls)}
}

// serve sees a step to its end, or parks it.
func (s *Session) serve(st *step) (sandbox.Result, error) {
	result, err := st.wait()
	// The supervisor sends a step's output before its Done or Ack, so all of it is here.
	result.Output, result.Dropped = s.takeOutput()
	result.Duration = time.Since(st.start)
	if st.stream != nil {
		st.endStream()
	}
	if result.Status == sandbox.Suspended {
		st.ctx, st.funcs = context.Background(), nil // they were this caller's
		s.parked, st.ticket = st, rand.Text()
		result.Ticket = st.ticket
	} else {
		st.finish()
	}
	result.Notes, s.notes = append(s.notes, result.Notes...), nil
	st.reportTraffic(&result)
	return result, err
}

// encodeStep returns the body of an Exec frame.
func encodeStep(code sandbox.Code) ([]byte, error) {
	funcs := make([]any, len(code.Funcs))
	for i, f := range code.Funcs {
		if f.Name == "" || f.Call == nil {
			return nil, fmt.Errorf("sandbox: host function %d (%q) needs a Name and a Call", i+1, f.Name)
		}
		if slices.ContainsFunc(code.Funcs[:i], func(other sandbox.Func) bool { return other.Name == f.Name }) {
			return nil, fmt.Errorf("sandbox: two host functions are named %q", f.Name)
		}
		funcs[i] = map[string]any{"name": f.Name, "doc": f.Doc, "params": f.Params, "final": f.Final, "source": f.TakesSource}
	}
	return json.Marshal(map[string]any{"source": code.Source, "funcs": funcs})
}

// wait serves the step's calls until it is done or suspended, and no function runs.
func (st *step) wait() (sandbox.Result, error) {
	// Functions run until the step, its context or the sandbox ends.
	ctx, cancel := context.WithCancel(st.ctx)
	defer cancel()
	defer context.AfterFunc(st.session.life, cancel)()
	for st.exit == nil {
		st.dispatch(ctx)
		parked, err := st.await()
		if err != nil {
			return sandbox.Result{Status: sandbox.Killed, Variables: sandbox.Lost}, err
		}
		if parked {
			return sandbox.Result{Status: sandbox.Suspended}, nil
		}
	}
	cancel()
	for st.running > 0 {
		st.leave(<-st.returned)
	}
	return st.result(st.report, *st.exit), st.err
}

// await waits for the next thing that happens to the step. It can fail or park the
// step only when no function runs.
func (st *step) await() (parked bool, err error) {
	switch {
	case st.running > 0: // they watch the context, and the clock is stopped
		select {
		case f := <-st.frames:
			st.take(f)
		case c := <-st.returned:
			st.leave(c)
		}
		return false, nil
	case st.suspending():
		return st.park()
	}
	f, err := st.next()
	if err == nil {
		st.take(f)
	}
	return false, err
}

// take records what a frame says.
func (st *step) take(f frame) {
	switch f.kind {
	case kindCall:
		st.enqueue(f.body)
	case kindReport:
		if json.Unmarshal(f.body, &st.report) != nil {
			st.report = report{Kind: "exception", Error: "The step wrote to the sandbox's own descriptors."}
		}
	case kindDone:
		st.exit = new(parseExit(f.body))
	}
}

// stopClock keeps the time that is left, for [job.allow].
func (st *step) stopClock() {
	st.left = time.Until(st.due)
	st.timer.Stop()
}

// result weighs three accounts of the step, each above the next: what the host
// saw itself, what the supervisor says, and what the worker says.
func (st *step) result(r report, e exit) sandbox.Result {
	limits := st.session.plan.Config.Limits
	bound := func(text string) string {
		text = terminal.Render(breaks.Replace(text))
		if len(text) <= limits.Output+64 { // the worker has clipped it, and added a line
			return text
		}
		return clip.Middle(text, limits.Output)
	}
	result := sandbox.Result{Status: sandbox.OK, Variables: e.Variables, ExitCode: r.Status}
	for _, note := range clip.Notes(nil, r.Notes...) {
		result.Notes = append(result.Notes, clip.Line(note, 300))
	}
	images, notes := r.check()
	result.Images, result.Notes = images, slices.Concat(result.Notes, notes, r.closedNote())
	switch {
	case st.finished: // nothing that the code does afterwards makes it a failure
	case e.Reason != "":
		result.Status, result.Error = st.explain("step", e)
		if r.Kind == "interrupted" && r.Error != "" {
			result.Error += " It was at:\n" + bound(r.Error)
		} else if r.Error != "" {
			result.Error = bound(r.Error) + "\n" + result.Error
		}
	case r.Kind == "memory":
		result.Status, result.Error = sandbox.OutOfMemory, bound(r.Error)+"\nThe memory limit is "+size(limits.Memory)+"."
	case r.Kind != "":
		result.Status, result.Error = sandbox.Failed, bound(r.Error)
	default:
		result.Value = bound(r.Value)
	}
	return result
}
