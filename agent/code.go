package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// runCode runs the action's blocks one by one, so that a broken one does not stop
// those before it. It returns an error only if that ends the run.
func (e *execution) runCode(ctx context.Context) (err error) {
	step, blocks := e.step, e.step.Action.Blocks()
	e.advance()
	for len(e.Outputs) < len(blocks) && step.Outcome != OutcomeFailed && e.answer == nil {
		var result sandbox.Result
		live := e.newLiveOutput(ctx)
		result, err = e.runBlock(ctx, blocks[len(e.Outputs)], live)
		if errors.Is(err, sandbox.ErrNotSuspended) && e.sandbox.ID == "" && e.Ticket != "" { // nothing could tell that it is another
			e.rewind()
			e.reached = 0
			return e.runCode(ctx)
		}
		if errors.Is(err, sandbox.ErrNotSuspended) { // what it has done since, a replay would do twice
			e.diverged, err = "the sandbox has moved on", nil
		}
		unit := "step"
		if len(e.Outputs) > 0 {
			unit = "block" // the variables of those before it stay
		}
		if e.suspended && err == nil && e.diverged == "" {
			e.Ticket = result.Ticket
			e.Partial = clip.Middle(e.Partial+result.Output, e.Limits.ObservationBytes)
			e.emit(ctx, live.rest(unit, sandbox.Result{Output: result.Output}))
			break
		}
		e.emit(ctx, live.rest(unit, result))
		result.Output = e.Partial + result.Output
		e.Outputs, e.Partial, e.Ticket = append(e.Outputs, describe(unit, result)), "", ""
		if err != nil || result.Status != sandbox.OK || e.diverged != "" {
			step.Outcome = OutcomeFailed
		}
	}
	step.Output = clip.Middle(joinLines(joinLines(e.Outputs...), e.Partial), e.Limits.ObservationBytes)
	if e.suspended && err == nil && e.diverged == "" {
		return nil
	}
	e.RanCode = true
	if e.diverged == "" && e.reached < len(e.recorded) {
		e.diverged = "its code, run again, ended before it had come to the calls that it made before"
	}
	if step.Outcome == OutcomeFailed && e.answer == nil && len(blocks) > 1 {
		step.Notes = append(step.Notes, fmt.Sprintf("Block %d of %d failed, and nothing after it was run.", len(e.Outputs), len(blocks)))
	}
	return err
}

func (e *execution) emit(ctx context.Context, output string) {
	if output != "" && !e.rebuilding {
		notify(ctx, e.Hooks.OnOutput, output)
	}
}

// runBlock runs source with the tools as its functions, or lets it go on if it is parked.
func (e *execution) runBlock(ctx context.Context, source string, live *liveOutput) (sandbox.Result, error) {
	running, stop := context.WithCancel(ctx)
	defer stop() // should the executor panic
	defer live.end()
	var calls sync.RWMutex
	funcs := slices.Clone(e.funcs)
	for i, f := range funcs {
		// In a replay one thread's call may wait for another's. The slots still keep tools apart.
		funcs[i].Parallel = f.Parallel || len(e.recorded) > 0 && !f.Final
		funcs[i].Call = func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
			calls.RLock()
			defer calls.RUnlock()
			if running.Err() != nil {
				return nil, errStepOver
			}
			value, err := e.callFromCode(ctx, ToolCall{Name: f.Name, Args: args})
			if aborts(err) || errors.Is(err, errDiverged) { // the code could catch a mere error
				stop()
			}
			return value.raw(), err
		}
	}
	result, err := e.Executor.Exec(running, sandbox.Code{Source: source, Funcs: funcs, Resume: e.Ticket, Output: live.writer()})

	// No call starts after this, and the lock waits for those that are under way.
	stop()
	calls.Lock()
	defer calls.Unlock()
	live.end()
	e.Assumed = clip.Notes(e.Assumed, result.Notes...)
	e.addFigures(result.Images)
	if result.ExitCode != 0 {
		e.Failed, e.Report = "a command", ""
	}
	if e.answer == nil && !e.suspended && (strings.TrimSpace(e.Partial+result.Output+result.Value) != "" || len(e.step.Images) > 0) {
		e.Printed = true
	}
	switch {
	case e.aborted != nil: // the executor knows only that it was cancelled
		result.Error = "The run was aborted: " + e.aborted.Error()
		return result, stopFor(ctx, StopAborted, e.aborted)
	case e.diverged != "" && ctx.Err() == nil:
		result.Error = ""
	case err != nil:
		return result, stopFor(ctx, StopSandbox, err)
	}
	return result, nil
}

var errStepOver = errors.New("the step is over")

// callFromCode serves a call that the step's code makes, from any of its threads.
func (e *execution) callFromCode(ctx context.Context, call ToolCall) (Value, error) {
	call, digest := e.identify(call)
	r, err := e.replay(ctx, call, digest)
	if err != nil {
		return nil, err
	}
	if r != nil && r.Done && call.Name == finalAnswer && r.Error == nil { // the blocks after it never ran
		return nil, e.takeAnswer(call)
	}
	if r != nil && r.Done {
		return r.forCode(ctx)
	}
	if err := e.catchUp(ctx); err != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.aborted = &abortion{StopSandbox, err}
		return nil, e.aborted
	}
	release, err := e.acquire(ctx, call.Name)
	if err != nil {
		return nil, err
	}
	defer release()
	e.mu.Lock()
	switch {
	case e.answer != nil || e.aborted != nil: // the first answer stands
		err = errStepOver
	case r == nil && e.suspended: // it is made anew when the step goes on
		err = sandbox.ErrSuspend
	case r == nil:
		r = e.open(call, digest, 0)
	}
	e.mu.Unlock()
	if err != nil {
		return nil, err
	}
	value, err := e.call(ctx, r, call, maxUseBytes)
	if suspends(err) {
		return nil, sandbox.ErrSuspend
	}
	if errors.Is(err, sandbox.ErrSuspend) { // a tool's own sandbox is not to park this one
		err = errors.New(err.Error())
	}
	if err == nil && r.Short != "" {
		return r.forCode(ctx)
	}
	return value, err
}
