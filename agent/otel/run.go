package otel

import (
	"context"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

func (r *recorder) beforeRun(ctx context.Context, task agent.Task) (context.Context, error) {
	name := r.agent
	if call, ok := agent.CallFrom(ctx); ok {
		name = call.Name
	}
	op := operation{agent: name}.child(kindRun)
	if task.Resume != nil {
		op.earlier = task.Resume.Usage
	}
	ctx = r.start(ctx, &op, name, trace.WithAttributes(keyResumed.Bool(task.Resume != nil)))
	if r.shows(op) && task.Resume == nil {
		prompt := provider.Message{Role: provider.RoleUser, Text: task.Prompt, Images: task.Images}
		op.span.SetAttributes(inputMessages(prompt))
	}
	return ctx, nil
}

func (r *recorder) afterRun(ctx context.Context, result agent.Result, err error) {
	op := current(ctx)
	if op.kind != kindRun {
		return
	}
	if n := len(result.Steps); n > 0 {
		op.label(modelAttributes(result.Steps[n-1].Reply)...)
	}
	op.label(keyStop.String(string(result.Stop)))
	// This sum is for the span alone. The metrics count each request as it ends.
	op.span.SetAttributes(usageAttributes(since(op.earlier, result.Usage))...)
	if err != nil && result.Stop != agent.StopSuspended {
		r.fail(&op, string(result.Stop), err.Error())
	}
	if r.shows(op) && err == nil {
		answer := provider.Message{Text: result.Answer.String()}
		op.span.SetAttributes(outputMessages(answer, provider.FinishStop))
	}
	r.end(ctx, op)
}

// since returns the part of total that is not earlier. A resumed run's Result counts on
// from the suspended one's, whose span has reported its part.
func since(earlier, total provider.Usage) provider.Usage {
	total.Input -= earlier.Input
	total.Output -= earlier.Output
	total.Cached -= earlier.Cached
	total.CacheWrite -= earlier.CacheWrite
	total.Reasoning -= earlier.Reasoning
	if total.Dollars != nil && earlier.Dollars != nil {
		total.Dollars = new(*total.Dollars - *earlier.Dollars)
	}
	return total
}

func (r *recorder) beforeStep(ctx context.Context, step agent.Step) (context.Context, error) {
	op := current(ctx).child(kindStep, keyNumber.Int(step.Number))
	op.calls = new(atomic.Int64)
	return r.start(ctx, &op, ""), nil
}

func (r *recorder) afterStep(ctx context.Context, step agent.Step) error {
	op := current(ctx)
	if op.kind != kindStep {
		return nil
	}
	op.span.SetAttributes(keyOutcome.String(string(step.Outcome)), keyCalls.Int64(op.calls.Load()))
	if step.Outcome == agent.OutcomeFailed || step.Outcome == agent.OutcomeNoReply && step.Error != "" { // a pause has no error
		r.fail(&op, string(step.Outcome), step.Error)
	}
	if r.shows(op) && step.Outcome != agent.OutcomeNoReply {
		op.span.SetAttributes(keyCode.String(clip.Middle(step.Source(), maxText)), keyOutput.String(clip.Middle(observation(step), maxText)))
	}
	op.span.End() // the conventions' metric of durations has no such operation
	return nil
}

// observation leaves out the note that a model would read if a suspended step were never resumed.
func observation(step agent.Step) string {
	if step.Outcome == agent.OutcomeSuspended {
		return step.Output
	}
	return step.Observation()
}
