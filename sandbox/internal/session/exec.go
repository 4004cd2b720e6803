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

// unwinding is how long code may take over its finally blocks after a final function.
const unwinding = 2 * time.Second

// A step is one call of Exec.
type step struct {
	*clock
	funcs    []sandbox.Func
	finished bool
}

// A report is the worker's account of a step.
type report struct {
	Kind, Value, Error string
	Notes              []string
	Status             int
	Closed             []string // files, by a roll-back
}

const maxNotes = 8

// breaks keeps a carriage return in a message from drawing over the traceback.
var breaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Exec implements [sandbox.Executor].
func (s *Session) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	if err := s.usable(ctx); err != nil {
		return sandbox.Result{}, err
	}
	request, err := encodeStep(code)
	if err != nil {
		return sandbox.Result{}, err
	}
	if len(request) > maxBody {
		return sandbox.Result{Status: sandbox.Failed, Error: "The code is longer than " + size(maxBody) + "."}, nil
	}
	if !s.stepping.CompareAndSwap(false, true) {
		return sandbox.Result{}, sandbox.ErrBusy
	}
	defer s.stepping.Store(false)

	j, start, limit := s.begin(), time.Now(), cmp.Or(code.Timeout, s.config.Limits.Time)
	defer s.finish(j)
	s.out.send(kindExec, j.id, request)
	st := step{clock: s.newClock(ctx, j, limit), funcs: code.Funcs}
	defer st.timer.Stop()
	result, err := st.wait(limit)
	_ = s.screen.Flush() // a Buffer does not fail
	result.Output, result.Dropped = s.output.Take()
	result.Duration = time.Since(start)
	return result, err
}

func encodeStep(code sandbox.Code) ([]byte, error) {
	type signature struct {
		Name   string   `json:"name"`
		Doc    string   `json:"doc"`
		Params []string `json:"params"`
		Final  bool     `json:"final"`
		Source bool     `json:"source"`
	}
	funcs := make([]signature, len(code.Funcs))
	for i, f := range code.Funcs {
		if f.Name == "" || f.Call == nil {
			return nil, fmt.Errorf("sandbox: host function %d (%q) needs a Name and a Call", i+1, f.Name)
		}
		if slices.ContainsFunc(funcs[:i], func(s signature) bool { return s.Name == f.Name }) {
			return nil, fmt.Errorf("sandbox: two host functions are named %q", f.Name)
		}
		funcs[i] = signature{f.Name, f.Doc, append([]string{}, f.Params...), f.Final, f.TakesSource}
	}
	return json.Marshal(map[string]any{"source": code.Source, "funcs": funcs})
}

func (st *step) wait(limit time.Duration) (sandbox.Result, error) {
	var r report
	for {
		f, err := st.next()
		if err != nil {
			return sandbox.Result{Status: sandbox.Killed, Variables: sandbox.Lost}, err
		}
		switch f.kind {
		case kindCall:
			st.session.out.send(kindAnswer, st.job.id, st.answer(f.body))
		case kindReport:
			if json.Unmarshal(f.body, &r) != nil {
				r = report{Kind: "exception", Error: "The step wrote to the sandbox's own descriptors."}
			}
		case kindDone:
			return st.result(r, parseEnding(f.body), limit), st.err
		}
	}
}

func (st *step) result(r report, e ending, limit time.Duration) sandbox.Result {
	limits := st.session.config.Limits
	bound := func(text string) string {
		if text = terminal.Render(breaks.Replace(text)); len(text) <= limits.Output+64 { // the worker has clipped it, and added a line
			return text
		}
		return clip.Middle(text, limits.Output)
	}
	result := sandbox.Result{Status: sandbox.OK, Variables: e.Variables, ExitCode: r.Status}
	for _, note := range r.Notes[:min(len(r.Notes), maxNotes)] {
		result.Notes = append(result.Notes, clip.Line(note, 300))
	}
	if len(r.Closed) > 0 {
		result.Notes = append(result.Notes, "What the step wrote to files stays, so the files and database connections that were open on these are now closed: "+
			clip.Line(strings.Join(r.Closed, ", "), 1000)+". Open them again. What was not flushed or committed is lost.")
	}
	switch {
	case st.finished:
	case e.Reason != "":
		result.Status, result.Error = e.explain("step", st.timedOut, limit, limits)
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

// answer serves one call of a host function.
func (st *step) answer(request []byte) []byte {
	value, err := st.call(request)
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
		body, _ = json.Marshal(map[string]any{"error": clip.Middle(err.Error(), 1<<20), "final": st.finished})
	}
	return body
}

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
	value, err := st.invoke(st.funcs[i], call.Args)
	if err == nil && st.funcs[i].Final {
		st.finished = true
		st.set(unwinding)
	}
	if len(value) == 0 {
		value = nil
	}
	return value, err
}

// invoke runs f off the step's clock, until the step's context or the sandbox ends.
func (st *step) invoke(f sandbox.Func, args json.RawMessage) (value json.RawMessage, err error) {
	defer st.pause()()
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
