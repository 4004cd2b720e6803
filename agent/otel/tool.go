package otel

import (
	"context"

	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// maxToolSpans bounds the calls of one step that get a span. Code can make millions, and
// an exporter whose queue is full of them would drop their parents.
const maxToolSpans = 200

// beforeTool may use the call's name, since a Runner calls no hook for a tool that it lacks.
func (r *recorder) beforeTool(ctx context.Context, call agent.ToolCall) (context.Context, error) {
	op := current(ctx).child(kindTool, semconv.GenAIToolName(call.Name))
	if op.calls != nil && op.calls.Add(1) > maxToolSpans {
		op.span = noop.Span{}
		return context.WithValue(ctx, operationKey{}, op), nil
	}
	ctx = r.start(ctx, &op, call.Name, trace.WithAttributes(semconv.GenAIToolCallID(call.ID), semconv.GenAIToolType("function")))
	if r.shows(op) {
		op.span.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(string(arguments(call.Args))))
	}
	return ctx, nil
}

func (r *recorder) afterTool(ctx context.Context, use agent.ToolUse) {
	op := current(ctx)
	if op.kind != kindTool {
		return
	}
	switch {
	case use.Pending:
		op.label(keyPending.Bool(true))
	case use.Failed:
		r.fail(&op, "tool_error", use.Output)
	case r.shows(op):
		op.span.SetAttributes(semconv.GenAIToolCallResultKey.String(clip.Middle(use.Output, maxText)))
	}
	r.end(ctx, op)
}
