package otel

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// The kinds of operation, with which the names of their spans begin. All but
// kindStep are values of gen_ai.operation.name.
const (
	kindRun  = "invoke_agent"
	kindStep = "step"
	kindChat = "chat"
	kindTool = "execute_tool"
)

// The attributes for which the conventions have no name.
const (
	keyStop      attribute.Key = "agentsmith.run.stop"
	keyResumed   attribute.Key = "agentsmith.run.resumed"
	keyNumber    attribute.Key = "agentsmith.step.number"
	keyOutcome   attribute.Key = "agentsmith.step.outcome"
	keyCalls     attribute.Key = "agentsmith.step.tool_calls"
	keyCode      attribute.Key = "agentsmith.step.code"
	keyOutput    attribute.Key = "agentsmith.step.output"
	keyEffort    attribute.Key = "agentsmith.request.effort"
	keyAttempts  attribute.Key = "agentsmith.request.attempts"
	keyWait      attribute.Key = "agentsmith.wait.duration"
	keyOrigin    attribute.Key = "agentsmith.origin"
	keyPending   attribute.Key = "agentsmith.tool.pending"
	keyCost      attribute.Key = "agentsmith.usage.cost"
	keyEstimated attribute.Key = "agentsmith.usage.estimated"
)

// An operation is a run, a step, a request or a call that is under way.
type operation struct {
	kind    string
	span    trace.Span
	started time.Time
	labels  []attribute.KeyValue // for its metrics as well as its span, so each has few values

	agent   string         // names the run that it belongs to
	calls   *atomic.Int64  // counts the calls of tools in the step that it belongs to
	earlier provider.Usage // what a resumed run had spent
}

type operationKey struct{}

// current returns the innermost operation of ctx, or one without a kind. An After hook
// checks the kind, since the user may have replaced its Before hook.
func current(ctx context.Context) operation {
	op, _ := ctx.Value(operationKey{}).(operation)
	return op
}

// child returns an operation within op that starts now, and has no span yet.
func (op operation) child(kind string, labels ...attribute.KeyValue) operation {
	if kind != kindStep {
		labels = append(labels, semconv.GenAIOperationNameKey.String(kind))
	}
	if op.agent != "" {
		labels = append(labels, semconv.GenAIAgentName(op.agent))
	}
	return operation{kind: kind, started: time.Now(), labels: labels, agent: op.agent, calls: op.calls}
}

// start gives op its span, and makes it the current operation of the returned context.
func (r *recorder) start(ctx context.Context, op *operation, subject string, options ...trace.SpanStartOption) context.Context {
	ctx, op.span = r.tracer.Start(ctx, spanName(op.kind, subject), append(options, trace.WithAttributes(op.labels...))...)
	return context.WithValue(ctx, operationKey{}, *op)
}

func spanName(kind, subject string) string { return strings.TrimSpace(kind + " " + subject) }

// label adds attributes to the span and the metrics of op.
func (op *operation) label(labels ...attribute.KeyValue) {
	op.labels = slices.Concat(op.labels, labels)
	op.span.SetAttributes(labels...)
}

// fail marks op as failed. The text is content, since it may quote any.
func (r *recorder) fail(op *operation, errorType, text string) {
	if !r.content {
		text = ""
	}
	op.label(semconv.ErrorTypeKey.String(errorType))
	op.span.SetStatus(codes.Error, clip.Middle(text, maxText))
}

// end ends the span of op and records its duration.
func (r *recorder) end(ctx context.Context, op operation) {
	r.duration.Record(ctx, time.Since(op.started).Seconds(), metric.WithAttributes(op.labels...))
	op.span.End()
}

// shows reports whether content is to be put on the span of op.
func (r *recorder) shows(op operation) bool { return r.content && op.span.IsRecording() }
