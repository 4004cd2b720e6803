package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// What a step records of the calls that its code makes, which may be millions.
const (
	maxUses     = 100
	maxUseArgs  = 16 << 10
	maxUseBytes = 1 << 10
)

// An execution is one step's code while it runs. Host functions may be called
// from another goroutine, so mu guards the fields below it.
type execution struct {
	*conversation
	cancel context.CancelFunc

	mu      sync.Mutex
	uses    []ToolUse
	answer  Value
	aborted error
}

// execute runs the step's code and returns the answer that it gave, if any. Its
// blocks run one by one, so that a broken one does not stop those before it.
func (c *conversation) execute(ctx context.Context, step *Step) (Value, error) {
	execCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := &execution{conversation: c, cancel: cancel}
	var outputs []string
	var err error
	blocks, funcs := step.Action.Blocks(), e.funcs()
	for i, block := range blocks {
		var result sandbox.Result
		result, err = c.Executor.Exec(execCtx, sandbox.Code{Source: block, Funcs: funcs})
		what := "step"
		if i > 0 {
			what = "block"
		}
		outputs = append(outputs, describe(what, result))
		if err != nil || result.Status != sandbox.OK {
			step.Outcome = OutcomeFailed
		}
		if answered := e.record(result); answered {
			break
		}
		if step.Outcome == OutcomeFailed {
			if len(blocks) > 1 {
				step.Notes = append(step.Notes, fmt.Sprintf("Block %d of %d failed, and nothing after it was run.", i+1, len(blocks)))
			}
			break
		}
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	step.Tools, step.Output = e.uses, clip.Middle(joinLines(outputs...), c.Limits.ObservationBytes)
	if e.aborted != nil {
		step.Outcome = OutcomeFailed
	}
	switch {
	case e.aborted != nil:
		return nil, broke(ctx, StopAborted, e.aborted)
	case err != nil:
		return nil, broke(ctx, StopSandbox, err)
	}
	return e.answer, nil
}

// record takes in the result of a block, and reports whether it gave an answer.
func (e *execution) record(result sandbox.Result) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.assume(result.Notes...)
	if result.ExitCode != 0 {
		e.evidence.fail("a command", "")
	}
	if e.answer == nil && strings.TrimSpace(result.Output+result.Value) != "" {
		e.evidence.printed = true
	}
	return e.answer != nil
}

func (e *execution) funcs() []sandbox.Func {
	funcs := make([]sandbox.Func, len(e.specs))
	for i, spec := range e.specs {
		funcs[i] = sandbox.Func{
			Name: spec.Name, Doc: docstring(spec), Params: paramOrder(spec), Final: spec.Name == finalAnswer, TakesSource: e.task.Source,
			Call: func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
				value, err := e.call(ctx, ToolCall{Name: spec.Name, Args: args})
				return value.raw(), err
			},
		}
	}
	return funcs
}

func (e *execution) call(ctx context.Context, call ToolCall) (value Value, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.aborted != nil || e.answer != nil: // the first answer stands
		return nil, errors.New("the step is over")
	case call.Name == finalAnswer:
		e.answer, err = answerIn(call.Args)
	default:
		value, err = e.callTool(ctx, call)
	}
	if aborts(err) {
		e.aborted = err
		e.cancel()
	}
	if len(e.uses) < maxUses {
		if len(call.Args) > maxUseArgs {
			call.Args = Text(clip.Middle(string(call.Args), maxUseBytes)).raw()
		}
		e.uses = append(e.uses, newToolUse(call, value, err, maxUseBytes))
	}
	return value, err
}
