package agent

import (
	"context"

	"github.com/agentsmith/agentsmith/provider"
)

// Hooks watch and steer a run. Each may be nil. One run never calls two at
// once, and waits for each.
type Hooks struct {
	// BeforeStep sees a step with its number and prompt, before the model is
	// asked. It may return a derived context for the step, or nil. An error
	// stops the run.
	BeforeStep func(ctx context.Context, step Step) (context.Context, error)
	// OnWait is called before the provider pauses for a rate limit or a retry.
	OnWait func(ctx context.Context, wait provider.Wait)
	// OnDelta receives the model's reply as it is written. Setting it makes
	// requests stream.
	OnDelta func(ctx context.Context, delta provider.Delta)
	// BeforeAction sees a step with its reply and action, before anything runs.
	// An error vetoes the action: the model reads it and goes on, unless it is
	// made by [Abort].
	BeforeAction func(ctx context.Context, step Step) error
	// BeforeTool is called before each tool but final_answer. It may return a
	// derived context for the call, or nil. An error vetoes the call: the model
	// reads it and goes on, unless it is made by [Abort].
	BeforeTool func(ctx context.Context, call ToolCall) (context.Context, error)
	// AfterTool is called when a tool has returned, with BeforeTool's context.
	AfterTool func(ctx context.Context, use ToolUse)
	// AfterStep sees each recorded step, with BeforeStep's context. An error
	// stops the run.
	AfterStep func(ctx context.Context, step Step) error
}

// derive calls a hook that may replace the context.
func derive[T any](ctx context.Context, hook func(context.Context, T) (context.Context, error), arg T) (context.Context, error) {
	if hook == nil {
		return ctx, nil
	}
	derived, err := hook(ctx, arg)
	if derived == nil {
		derived = ctx
	}
	return derived, err
}
