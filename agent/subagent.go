package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// AsTool makes runner a tool with one parameter, task. Each call is a new conversation,
// whose answer is the result.
//
// The run draws on its caller's tokens, dollars and time, within its own Limits. Its
// usage counts in the caller's Result, and its own Result is the call's [ToolUse.Run].
// If it finds no answer the calling model is told so. If its provider or sandbox fails,
// or it is aborted or suspended, the caller's run stops for the same reason.
//
// The caller's Hooks do not see or veto the run's steps, so give runner those that it
// needs. If it has an Executor, that must be one of its own, which serves one call at
// a time. Without one the tool can be declared [Parallel].
func AsTool(name, description string, runner Runner) Tool {
	type args struct {
		Task string `json:"task" jsonschema_description:"what to do, with all that is needed for it, since this agent sees nothing else"`
	}
	sub := &subAgent{name: name, runner: runner}
	sub.Tool = NewTool(name, description, func(ctx context.Context, in args) (any, error) { return sub.run(ctx, in.Task) })
	return sub
}

// A subAgent is the [Tool] that [AsTool] makes.
type subAgent struct {
	Tool
	name   string
	runner Runner
}

// Call hides the context's caller if this call is not the one that it describes, as when
// a tool's own function makes it. Such a run cannot be resumed.
func (s *subAgent) Call(ctx context.Context, call ToolCall) (ToolResult, error) {
	if current, _ := CallFrom(ctx); current.ID != call.ID {
		ctx = context.WithValue(ctx, callerKey{}, nil)
	}
	return s.Tool.Call(ctx, call)
}

func (s *subAgent) run(ctx context.Context, prompt string) (Value, error) {
	if strings.TrimSpace(prompt) == "" {
		return nil, errors.New("the task is empty")
	}
	from, called := ctx.Value(callerKey{}).(*caller)
	if !called {
		from = new(caller)
	}
	runner := s.runner
	if feed, ok := ctx.Value(feedKey{}).(*feed); ok {
		runner.Hooks = JoinHooks(feed.hooks(s.name, from.call.ID), runner.Hooks)
	}
	task := Task{Prompt: prompt}
	if from.run != nil && len(from.run.State) > 0 { // one that has ended is there if a tool tries this one again
		task.Resume, task.Decisions, from.decisions = from.run, from.decisions, nil
	}
	c := newConversation(runner, task)
	if called {
		c.Key = from.call.ID // so its calls have the same ids if the caller is resumed twice
	}
	c.sub = s
	result, err := c.run(ctx)
	from.run, from.untouched = &result, result.Stop != StopSuspended && task.Resume != nil && bytes.Equal(result.State, task.Resume.State)
	switch {
	case err == nil:
		return result.Answer, nil
	case result.Stop == StopSuspended && called && len(result.Pending) > 0:
		return nil, &suspension{pending: result.Pending}
	case result.Stop == StopSuspended && called: // it only pauses, so the decision is on this call
		return nil, Suspend(err.Error())
	case errors.Is(err, ErrNoAnswer) || result.Stop == StopCanceled:
		return nil, errors.New(joinLines(s.name+" did not finish: "+strings.TrimPrefix(err.Error(), "agent: "), lastWords(result)))
	case result.Stop == StopSuspended:
		return nil, Abort(fmt.Errorf("%s was suspended, but no Runner called it, so it cannot be resumed", s.name))
	}
	return nil, &abortion{result.Stop, fmt.Errorf("%s: %w", s.name, err)}
}

// lastWords lets the calling model make use of a run that has not finished.
func lastWords(result Result) string {
	if len(result.Steps) == 0 {
		return ""
	}
	last := result.Steps[len(result.Steps)-1]
	return "The calls that it made have taken effect. Its last step:\n" + clip.Middle(joinLines(last.Action.Thought, last.Source(), last.Output), 2000)
}
