package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/printed"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A call is a Call frame that has not been answered.
type call struct {
	id    []byte // the worker's name for it, which the Answer repeats
	order int    // of arrival
	size  int    // of the frame's body
	name  string
	args  json.RawMessage // nil if the frame is malformed

	value json.RawMessage
	short string // what the code prints in place of value, if anything
	err   error
}

// enqueue checks the body of a Call afresh, since code can write one without the
// worker's help.
func (st *step) enqueue(body []byte) {
	n := min(idSize, len(body))
	st.arrived++
	c := &call{id: slices.Clone(body[:n]), order: st.arrived, size: len(body)}
	var request struct {
		Name string
		Args json.RawMessage
	}
	err := json.Unmarshal(body[n:], &request)
	if err == nil && len(request.Args) > 0 && request.Args[0] == '{' {
		c.name, c.args = request.Name, request.Args
	}
	st.waiting = append(st.waiting, c)
}

// dispatch sends the answers that are ready and starts the calls that can start.
// No call overtakes another, so one that must run alone cannot starve.
func (st *step) dispatch(ctx context.Context) {
	for st.sendAnswers() && len(st.waiting) > 0 {
		if st.suspending() || st.ended.Load() || st.session.life.Err() != nil {
			return
		}
		c := st.waiting[0]
		f, err := st.lookup(c)
		parallel := f.Parallel && !f.Final
		if err == nil && !parallel && st.running > 0 {
			return
		}
		st.waiting = slices.Delete(st.waiting, 0, 1)
		switch {
		case err != nil:
			c.err = err
			st.answered = append(st.answered, c)
		case parallel:
			st.runBeside(ctx, f, c)
		default:
			st.runAlone(ctx, f, c)
		}
	}
}

// lookup returns the function that c may call.
func (st *step) lookup(c *call) (sandbox.Func, error) {
	i := slices.IndexFunc(st.funcs, func(f sandbox.Func) bool { return f.Name == c.name })
	switch {
	case c.args == nil:
		return sandbox.Func{}, errors.New("malformed call")
	case st.finished || st.interrupted:
		return sandbox.Func{}, errors.New("the step has ended")
	case i < 0:
		return sandbox.Func{}, fmt.Errorf("%s is not available in this step", clip.Line(c.name, 100))
	}
	return st.funcs[i], nil
}

// runAlone uses the step's own goroutine, which keeps every other call waiting.
func (st *step) runAlone(ctx context.Context, f sandbox.Func, c *call) {
	st.enter()
	c.invoke(ctx, f)
	st.leave(c)
	if c.err == nil && f.Final {
		st.finished = true
		st.allow(finallyTime)
	}
}

// runBeside starts a goroutine, which hands c to st.returned.
func (st *step) runBeside(ctx context.Context, f sandbox.Func, c *call) {
	st.enter()
	started := make(chan struct{})
	go func() {
		defer func() { st.returned <- c }()
		close(started)
		c.invoke(ctx, f)
	}()
	<-started // or the scheduler would run the latest goroutine first
}

// enter records that a function starts. The step's time stands still while any runs.
func (st *step) enter() {
	if st.running == 0 {
		st.stopClock()
	}
	st.running++
}

// leave records that c's function has returned.
func (st *step) leave(c *call) {
	st.running--
	if st.running == 0 {
		st.allow(st.left)
	}
	if !errors.Is(c.err, sandbox.ErrSuspend) {
		st.answered = append(st.answered, c)
		return
	}
	st.held = true
	st.waiting = append(st.waiting, c)
	slices.SortFunc(st.waiting, func(a, b *call) int { return cmp.Compare(a.order, b.order) })
}

// invoke runs f. The code chooses f's arguments, so a panic must not end the host
// program.
func (c *call) invoke(ctx context.Context, f sandbox.Func) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() {
		if p := recover(); p != nil {
			c.err = fmt.Errorf("%s panicked: %v", f.Name, p)
		}
	}()
	c.value, c.err = f.Call(printed.Into(ctx, &c.short), c.args)
}

// sendAnswers reports false if the answers have to wait. That is so when the context
// has ended and functions still run. The Interrupt goes ahead of the Answers, or the
// code would run on and could end by itself. It goes after the last function has
// returned, or the worker would be killed for waiting, at the cost of its variables.
func (st *step) sendAnswers() bool {
	if st.ctx.Err() != nil && !st.finished {
		if st.running > 0 {
			return false
		}
		st.interrupt(st.ctx.Err())
	}
	for _, c := range st.answered {
		st.calls.Add(-1)
		st.callBytes.Add(-int64(c.size))
		st.send(kindAnswer, append(c.id, c.answer(st.finished)...))
	}
	st.answered = nil
	return true
}

// answer returns the JSON of c's Answer.
func (c *call) answer(final bool) []byte {
	value, err := c.value, c.err
	if len(value) == 0 {
		value = nil // which is null, where an empty message is no JSON at all
	}
	var body []byte
	if err == nil {
		fields := map[string]any{"value": value, "final": final}
		if c.short != "" {
			fields["short"] = c.short
		}
		body, err = json.Marshal(fields)
	}
	if idSize+len(body) > maxBody {
		err = errors.New("the result is larger than " + size(maxBody))
	}
	if err != nil {
		return encode(map[string]any{"error": clip.Middle(err.Error(), 1<<20), "final": final})
	}
	return body
}
