package agent

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// runCalls makes the calls that the reply lists, up to final_answer, and then takes the
// action's own answer. It returns an error only if that ends the run.
func (e *execution) runCalls(ctx context.Context) error {
	step, action := e.step, e.step.Action
	parts := len(action.Calls) + min(len(action.Answer), 1)
	if parts == 0 {
		return nil
	}
	limit := e.Limits.ObservationBytes
	if !answersNatively(*step) { // one observation holds them all, so each is cut to its share
		limit = max(limit/parts, min(limit, shortBytes))
	}
	err := e.startCalls(ctx, limit)

	outputs := []string{clip.Middle(joinLines(e.Outputs...), e.Limits.ObservationBytes)}
	show := func(number int, name, output string) {
		if parts > 1 {
			outputs = append(outputs, fmt.Sprintf("[%d] %s:", number, clip.Line(name, 80)))
		}
		outputs = append(outputs, output)
	}
	for _, r := range e.Calls {
		if i := useOf(step, r.ID); r.Position > 0 && i >= 0 {
			use := step.Tools[i]
			show(r.Position, use.Name, use.text())
			if use.Failed {
				step.Outcome, e.Failed, e.Report = OutcomeFailed, clip.Line(use.Name, 80), use.Output
			}
		}
	}
	switch {
	case e.aborted != nil:
		err = stopFor(ctx, StopAborted, e.aborted)
	case err != nil || step.Outcome == OutcomeFailed && ctx.Err() != nil:
		step.Outcome, err = OutcomeFailed, stopFor(ctx, StopCanceled, ctx.Err())
	case len(action.Answer) > 0 && e.answer == nil && !e.suspended:
		e.answer = Value(action.Answer)
		show(parts, finalAnswer, "")
	}
	step.Output = joinLines(outputs...) // each is cut already
	return err
}

// startCalls starts the calls in order, and waits for them. Neighbours that are parallel
// overlap, even with one that is suspended. It fails only if ctx ends.
func (e *execution) startCalls(ctx context.Context, limit int) error {
	var running sync.WaitGroup
	defer running.Wait()
	for i, written := range e.step.Action.Calls {
		call, digest := e.identify(ToolCall{Name: written.Name, Args: written.Args})
		parallel := e.parallel(call.Name)
		release, err := e.acquire(ctx, call.Name)
		if err != nil {
			return err
		}
		r, over := e.listed(call, digest, i+1)
		switch {
		case over:
			release()
			return nil
		case r == nil:
			release()
		case parallel:
			running.Go(func() {
				defer release()
				_, _ = e.call(ctx, r, call, limit) // the step has the outcome
			})
		default:
			_, err := e.call(ctx, r, call, limit)
			release()
			if suspends(err) {
				return nil
			}
		}
	}
	return nil
}

// listed returns the record of the call at that position of the reply, or nil if it was
// made before the step was suspended. It reports whether the step takes no more calls.
func (e *execution) listed(call ToolCall, digest string, position int) (_ *record, over bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch i := slices.IndexFunc(e.Calls, func(r *record) bool { return r.Position == position }); {
	case e.answer != nil || e.aborted != nil || i < 0 && e.suspended && !e.parallel(call.Name):
		return nil, true
	case i < 0:
		return e.open(call, digest, position), false
	case e.Calls[i].Done:
		return nil, false
	default:
		return e.Calls[i], false
	}
}
