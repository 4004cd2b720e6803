package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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

// A step is one call of Exec.
type step struct {
	*job
	funcs    []sandbox.Func
	finished bool // a final function has returned
}

// A report is the body of a Report frame: the worker's account of a step.
type report struct {
	Kind, Value, Error string
	Notes              []string
	Status             int
	Closed             []string // files, by a roll-back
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

	st := step{job: s.begin(ctx, kindExec, request, code.Timeout), funcs: code.Funcs}
	defer st.finish()
	result, err := st.wait()
	// The supervisor sends a step's output before its Done, so all of it is here.
	_ = s.screen.Flush() // its buffer does not fail
	result.Output, result.Dropped = s.output.Take()
	result.Duration = time.Since(st.start)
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

// wait serves the step's calls until it is done.
func (st *step) wait() (sandbox.Result, error) {
	var r report
	for {
		f, err := st.next()
		if err != nil {
			return sandbox.Result{Status: sandbox.Killed, Variables: sandbox.Lost}, err
		}
		switch f.kind {
		case kindCall:
			st.send(kindAnswer, st.answer(f.body))
		case kindReport:
			if json.Unmarshal(f.body, &r) != nil {
				r = report{Kind: "exception", Error: "The step wrote to the sandbox's own descriptors."}
			}
		case kindDone:
			return st.result(r, parseExit(f.body)), st.err
		}
	}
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
	if len(r.Closed) > 0 {
		result.Notes = append(result.Notes, "What the step wrote to files stays, so the files and database connections that were open on these are now closed: "+
			clip.Line(strings.Join(r.Closed, ", "), 1000)+". Open them again. What was not flushed or committed is lost.")
	}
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

// answer serves one Call frame, and returns the body of its Answer.
func (st *step) answer(request []byte) []byte {
	value, err := st.call(request)
	// The Interrupt goes ahead of the Answer, or the code would run on and could
	// end by itself before it was told to stop.
	if st.ctx.Err() != nil && !st.finished {
		st.interrupt(st.ctx.Err())
	}
	var body []byte
	if err == nil {
		body, err = json.Marshal(map[string]any{"value": value, "final": st.finished})
	}
	if len(body) > maxBody {
		err = errors.New("the result is larger than " + size(maxBody))
	}
	if err != nil {
		return encode(map[string]any{"error": clip.Middle(err.Error(), 1<<20), "final": st.finished})
	}
	return body
}

// call checks the request afresh, since code can write one without the worker's help.
func (st *step) call(request []byte) (json.RawMessage, error) {
	var call struct {
		Name string
		Args json.RawMessage
	}
	if err := json.Unmarshal(request, &call); err != nil || len(call.Args) == 0 || call.Args[0] != '{' {
		return nil, errors.New("malformed call")
	}
	if st.finished || st.interrupted {
		return nil, errors.New("the step has ended")
	}
	i := slices.IndexFunc(st.funcs, func(f sandbox.Func) bool { return f.Name == call.Name })
	if i < 0 {
		return nil, fmt.Errorf("%s is not available in this step", clip.Line(call.Name, 100))
	}
	left := time.Until(st.due) // time in a host function does not count
	value, err := st.invoke(st.funcs[i], call.Args)
	if err == nil && st.funcs[i].Final {
		st.finished, left = true, finallyTime
	}
	st.allow(left)
	if len(value) == 0 {
		value = nil // which is null, where an empty message is no JSON at all
	}
	return value, err
}

// invoke runs f until the step's context or the sandbox ends. The code chooses
// f's arguments, so a panic must not end the host program.
func (st *step) invoke(f sandbox.Func, args json.RawMessage) (value json.RawMessage, err error) {
	ctx, cancel := context.WithCancel(st.ctx)
	defer cancel()
	defer context.AfterFunc(st.session.life, cancel)()
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s panicked: %v", f.Name, p)
		}
	}()
	return f.Call(ctx, args)
}
