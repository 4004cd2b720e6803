package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/panics"
)

// What a step shows of the calls that its code makes, which may be millions.
const (
	maxUses     = 100
	maxUseArgs  = 16 << 10
	maxUseBytes = 1 << 10
)

// A caller is what the context of a tool's call knows of it.
type caller struct {
	call ToolCall
	// A sub-agent finds here the run that it is to resume, and leaves the one that it made.
	run       *Result
	decisions []Decision
	untouched bool // the run that it was to resume is as it was
	// nested reports that the tool has started a run, whose calls would get new IDs in another try.
	nested atomic.Bool
}

type callerKey struct{}

// CallFrom returns the call that a [Runner] is making with ctx. The function of a
// [NewTool] gets its ID from it, and whether it has been approved.
func CallFrom(ctx context.Context) (call ToolCall, ok bool) {
	from, ok := ctx.Value(callerKey{}).(*caller)
	if !ok {
		return call, false
	}
	return from.call, true
}

// identify returns call as its tool is to get it, and its digest.
func (e *execution) identify(call ToolCall) (ToolCall, string) {
	if tool := e.tools[call.Name]; tool != nil {
		spec := tool.Spec()
		args, notes := renameArguments(spec, call.Args)
		call.Args, call.ReadOnly = args, spec.ReadOnly
		e.mu.Lock()
		e.Assumed = clip.Notes(e.Assumed, notes...)
		e.mu.Unlock()
	}
	return call, digestOf(call)
}

func (e *execution) parallel(name string) bool {
	return e.tools[name] != nil && e.tools[name].Spec().Parallel
}

// acquire waits until the tool of that name may be called. Calls get their turns in order.
func (e *execution) acquire(ctx context.Context, name string) (release func(), err error) {
	n := int64(e.Limits.ParallelTools)
	if e.parallel(name) {
		n = 1
	}
	return func() { e.slots.Release(n) }, e.slots.Acquire(ctx, n)
}

// open returns the record of a call that starts now, and keeps its place among the
// step's uses, so that those are in order however the calls end. e.mu is held.
func (e *execution) open(call ToolCall, digest string, position int) *record {
	r := e.carried(digest)
	if r == nil {
		r = &record{ID: callID(e.Key, e.step.Number, digest, e.alike[digest]+e.forgotten), Digest: digest, ReadOnly: call.ReadOnly}
	} else if r.Done {
		e.Assumed = clip.Notes(e.Assumed, call.Name+" had been called with these arguments in the step that could not be resumed. "+
			"It was not called again, and returned what it did then.")
	}
	r.Position = position
	if position > 0 || len(e.Calls) < maxRecords && e.size <= maxRecordBytes {
		e.Calls = append(e.Calls, r)
		e.alike[digest]++
	} else {
		e.forgotten++
	}
	if position > 0 || len(e.step.Tools) < maxUses {
		e.step.Tools = append(e.step.Tools, ToolUse{ID: r.ID})
	}
	return r
}

// call brings the call that r records to its end, or leaves it pending. The step shows
// at most limit bytes of its output.
func (e *execution) call(ctx context.Context, r *record, call ToolCall, limit int) (Value, error) {
	e.mu.Lock()
	call.ID, call.Approved = r.ID, len(r.Pending) > 0
	from := &caller{call: call, decisions: e.decided(r.Pending)}
	if call.Approved {
		from.run = e.subRun(r.ID)
	}
	undecided := call.Approved && len(from.decisions) == 0
	if !undecided {
		e.made++
	}
	e.mu.Unlock()
	own := Decision{Allow: true} // a sub-agent's calls are for that one to settle
	if len(from.decisions) > 0 && from.decisions[0].ID == r.ID {
		own, from.decisions = from.decisions[0], nil
	} else if undecided {
		return e.settle(r, from, ToolResult{}, &suspension{pending: r.Pending}, limit)
	}

	var result ToolResult
	var err error
	switch {
	case r.Done:
		result.Value, err = r.outcome()
		if r.Short != "" && r.Position > 0 { // it was carried over from code, and now the model reads it
			result.Value = Text(r.Short)
		}
	case len(own.Result) > 0:
		result.Value = own.Result
	case !own.Allow:
		err = notAllowed(call, own.refusal())
	case call.Name == finalAnswer:
		err = e.takeAnswer(call)
	case e.tools[call.Name] == nil:
		err = e.noSuchTool(call.Name)
	default:
		return e.invoke(context.WithValue(ctx, callerKey{}, from), r, from, limit)
	}
	value, err := e.settle(r, from, result, err, limit)
	if own.ID != "" && e.Hooks.decided != nil {
		e.Hooks.decided(newToolUse(from, value, err, e.Limits.ObservationBytes))
	}
	return value, err
}

const interruptedNote = "the call was interrupted, and may have taken effect"

// invoke calls a tool between its hooks.
func (e *execution) invoke(ctx context.Context, r *record, from *caller, limit int) (Value, error) {
	call := from.call
	err := e.hook(func() (err error) {
		ctx, err = derive(ctx, e.Hooks.BeforeTool, call)
		return err
	})
	var result ToolResult
	var untouched bool // the run was stopped on its way to the call, and may get there another time
	if vetoes(err) {
		untouched, err = ctx.Err() != nil, notAllowed(call, err)
	} else if err == nil || call.Approved { // the yes answers a hook that asks again
		live, watched := e.newLiveOutput(ctx), call
		watched.Output = live.writer()
		result, err = safely(ctx, e.tools[call.Name], watched)
		live.end()
		untouched = from.untouched
		if vetoes(err) && !aborts(err) && ctx.Err() != nil && from.run == nil && !call.ReadOnly {
			// A payment may have gone through. As after a crash, an approved call stays
			// pending, so that its next try has the same ID.
			untouched, err = call.Approved && !from.nested.Load(), fmt.Errorf("%w; %s", err, interruptedNote)
			e.mu.Lock()
			e.interrupted = append(e.interrupted, spell(call.Name, call.Args)+": "+interruptedNote+".")
			e.mu.Unlock()
		}
	}
	if untouched {
		e.mu.Lock()
		e.made--
		e.mu.Unlock()
	}
	value, err := e.settle(r, from, result, err, limit)
	if e.Hooks.AfterTool == nil {
		return value, err
	}
	e.mu.Lock()
	use := newToolUse(from, value, err, e.Limits.ObservationBytes)
	if i := useOf(e.step, r.ID); i >= 0 {
		use.ImageCount = e.step.Tools[i].ImageCount
	}
	e.mu.Unlock()
	if panicked := e.hook(func() error { e.Hooks.AfterTool(ctx, use); return nil }); panicked != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.aborted = cmp.Or(e.aborted, panicked)
		return nil, panicked
	}
	return value, err
}

// hook calls a tool's hook while no other runs. This may not be the goroutine that called
// Run, where nobody could recover from a panic, so that aborts the run.
func (e *execution) hook(call func() error) (err error) {
	e.hooks.Lock()
	defer e.hooks.Unlock()
	var panicked error
	func() {
		defer panics.Recover(&panicked)
		err = call()
	}()
	if panicked != nil {
		return Abort(fmt.Errorf("in a hook: %w", panicked))
	}
	return err
}

func safely(ctx context.Context, tool Tool, call ToolCall) (result ToolResult, err error) {
	defer panics.Recover(&err)
	return tool.Call(ctx, call)
}

func notAllowed(call ToolCall, veto error) error {
	return fmt.Errorf("%s was not allowed: %w", call.Name, veto)
}

func (e *execution) noSuchTool(name string) error {
	var names []string
	for _, spec := range e.offered() {
		names = append(names, spec.Name)
	}
	return fmt.Errorf("there is no tool %q; there are %s", clip.Line(name, 80), cmp.Or(strings.Join(names, ", "), "none"))
}

func (e *execution) takeAnswer(call ToolCall) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answer, err = answerIn(call.Args)
	return err
}

// settle writes down how a call ended, and returns what its caller is to get.
func (e *execution) settle(r *record, from *caller, result ToolResult, err error, limit int) (Value, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	call := from.call
	s, _ := errors.AsType[*suspension](err)
	if suspends(err) && e.forgotten > 0 {
		if s.pending != nil { // the sub-agent is to go on from where it is
			e.Carried = append(e.Carried, &record{ID: r.ID, Digest: r.Digest, Pending: s.pending})
		}
		err = fmt.Errorf("%s has to wait for a decision, and this step has made too many calls, or got too much from them, to be resumed. "+
			"Make that call, with the same arguments, in a step of its own", call.Name)
	}
	r.Done, r.Pending = !suspends(err), nil
	switch {
	case !r.Done && s.pending != nil:
		r.Pending = s.pending
	case !r.Done:
		r.Pending = []Pending{{ID: r.ID, Name: call.Name, Args: call.Args, Reason: s.reason}}
	case err != nil:
		r.Error = new(err.Error())
	case result.Whole != "" && r.Position == 0:
		r.Value = string(Text(result.Whole))
		r.Short = fmt.Sprintf("%s\n[Shortened in print: the string itself has %d characters.]", result.Value, utf8.RuneCountInString(result.Whole))
	default:
		r.Value = string(result.Value)
	}
	e.size += r.size()
	e.suspended = e.suspended || !r.Done
	if aborts(err) {
		e.aborted = cmp.Or(e.aborted, err)
	}
	e.keepNotes(call.Name, result)
	if result.Failed {
		e.Failed, e.Report = call.Name, clip.Middle(result.Value.String(), e.Limits.ObservationBytes)
	}
	use := newToolUse(from, result.Value, err, limit)
	if r.Position == 0 && len(use.Args) > maxUseArgs {
		use.Args = Text(clip.Middle(string(use.Args), maxUseBytes)).raw()
	}
	e.show(use, result)
	return result.Value, err
}

// show puts use in its place among the step's, and its images among the step's likewise.
// Past the limit it keeps only what is needed to resume, or that nothing else tells of.
func (e *execution) show(use ToolUse, result ToolResult) {
	step := e.step
	i := useOf(step, use.ID)
	if i < 0 && (use.Pending || use.Run != nil) {
		i, step.Tools = len(step.Tools), append(step.Tools, ToolUse{})
	}
	images := slices.Clone(e.addImages(use.Name, result.Images))
	if i < 0 {
		return
	}
	use.ImageCount = step.Tools[i].ImageCount + len(images)
	step.Tools[i] = use
	at := len(step.Images) - len(images)
	step.Images = step.Images[:at]
	for _, later := range step.Tools[i+1:] {
		at -= later.ImageCount
	}
	step.Images = slices.Insert(step.Images, min(max(at, 0), len(step.Images)), images...)
}

// useOf returns the index of a call among the step's uses, or -1.
func useOf(step *Step, id string) int {
	return slices.IndexFunc(step.Tools, func(use ToolUse) bool { return use.ID == id })
}

// subRun returns the latest run of the sub-agent that was called under id, or nil.
func (e *execution) subRun(id string) *Result {
	for _, step := range slices.Backward(append(slices.Clip(e.result.Steps), *e.step)) {
		if i := useOf(&step, id); i >= 0 && step.Tools[i].Run != nil {
			return step.Tools[i].Run
		}
	}
	return nil
}

// newToolUse describes a call, with at most limit bytes of its output.
func newToolUse(from *caller, value Value, err error, limit int) ToolUse {
	use := ToolUse{ID: from.call.ID, Name: from.call.Name, Args: from.call.Args, Run: from.run}
	switch {
	case suspends(err):
		use.Pending = true
	case err != nil:
		use.Output, use.Failed = clip.Middle(err.Error(), limit), true
	default:
		use.Output = clip.Middle(value.String(), limit)
	}
	return use
}
