package otel

import (
	"cmp"
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

func (r *recorder) beforeRequest(ctx context.Context, req provider.Request) (context.Context, error) {
	return r.startChat(ctx, req), nil
}

// startChat starts a request's span, which gets the model's name at its end: only a reply has it.
func (r *recorder) startChat(ctx context.Context, req provider.Request) context.Context {
	op := current(ctx).child(kindChat)
	ctx = r.start(ctx, &op, "", trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(requestAttributes(req)...))
	if r.shows(op) {
		op.span.SetAttributes(inputMessages(req.Messages...))
	}
	return ctx
}

func (r *recorder) onWait(ctx context.Context, wait provider.Wait) {
	if op := current(ctx); op.kind == kindChat {
		op.span.AddEvent("agentsmith.wait", trace.WithAttributes(keyWait.Float64(wait.Duration.Seconds()), semconv.ErrorTypeKey.String(errorType(wait.Cause))))
	}
}

func (r *recorder) afterRequest(ctx context.Context, reply provider.Reply, err error) {
	op := current(ctx)
	if op.kind != kindChat {
		return
	}
	op.span.SetName(spanName(kindChat, plainName(reply.Model)))
	op.label(modelAttributes(reply)...)
	op.label(serverAttributes(reply.URL)...)
	if model := plainName(cmp.Or(reply.AnsweredBy, reply.Model)); model != "" && err == nil {
		op.label(semconv.GenAIResponseModel(model))
	}
	op.span.SetAttributes(replyAttributes(reply)...)
	r.count(ctx, reply.Usage, op.labels) // a request that failed may have been paid for
	if err != nil && !errors.Is(err, agent.ErrSuspended) {
		r.fail(&op, errorType(err), err.Error())
	}
	if r.shows(op) && err == nil {
		op.span.SetAttributes(outputMessages(reply.Message, reply.Finish))
	}
	r.end(ctx, op)
}

func requestAttributes(req provider.Request) (all []attribute.KeyValue) {
	if req.MaxTokens > 0 {
		all = append(all, semconv.GenAIRequestMaxTokens(req.MaxTokens))
	}
	if len(req.Stop) > 0 {
		all = append(all, semconv.GenAIRequestStopSequences(req.Stop...))
	}
	if len(req.Schema) > 0 {
		all = append(all, semconv.GenAIOutputTypeJSON)
	}
	if req.OnDelta != nil {
		all = append(all, semconv.GenAIRequestStream(true))
	}
	s := req.Sampling
	if s.Temperature != nil {
		all = append(all, semconv.GenAIRequestTemperature(*s.Temperature))
	}
	if s.TopP != nil {
		all = append(all, semconv.GenAIRequestTopP(*s.TopP))
	}
	if s.Seed != nil {
		all = append(all, semconv.GenAIRequestSeedKey.Int64(*s.Seed))
	}
	if s.Effort != "" {
		all = append(all, keyEffort.String(s.Effort))
	}
	return all
}

func replyAttributes(reply provider.Reply) []attribute.KeyValue {
	all := append(usageAttributes(reply.Usage), keyAttempts.Int(reply.Attempts))
	if reply.Finish != "" {
		all = append(all, semconv.GenAIResponseFinishReasons(finishReason(reply.Finish)))
	}
	if reply.FirstToken > 0 {
		all = append(all, semconv.GenAIResponseTimeToFirstChunk(reply.FirstToken.Seconds()))
	}
	return all
}

// usageAttributes leaves out what is not known, which a zero would pass off as free.
func usageAttributes(u provider.Usage) (all []attribute.KeyValue) {
	if u.Input+u.Output > 0 {
		all = append(all, semconv.GenAIUsageInputTokens(u.Input), semconv.GenAIUsageOutputTokens(u.Output))
	}
	if u.Cached > 0 {
		all = append(all, semconv.GenAIUsageCacheReadInputTokens(u.Cached))
	}
	if u.CacheWrite > 0 {
		all = append(all, semconv.GenAIUsageCacheCreationInputTokens(u.CacheWrite))
	}
	if u.Reasoning > 0 {
		all = append(all, semconv.GenAIUsageReasoningOutputTokens(u.Reasoning))
	}
	if u.Estimated {
		all = append(all, keyEstimated.Bool(true))
	}
	if u.Dollars != nil {
		all = append(all, keyCost.Float64(*u.Dollars))
	}
	return all
}

// finishReason returns the conventions' word for finish.
func finishReason(finish provider.Finish) string {
	switch finish {
	case provider.FinishCalls:
		return "tool_call"
	case provider.FinishFilter:
		return "content_filter"
	case provider.FinishMalformed:
		return "error"
	}
	return string(cmp.Or(finish, provider.FinishStop))
}

// errorType names the kind of a provider's failure.
func errorType(err error) string {
	switch {
	case errors.Is(err, context.Canceled):
		return "canceled"
	case errors.Is(err, provider.ErrAuth):
		return "auth"
	case errors.Is(err, provider.ErrQuota):
		return "quota"
	case errors.Is(err, provider.ErrRateLimit):
		return "rate_limit"
	case errors.Is(err, provider.ErrOverflow):
		return "context_overflow"
	case errors.Is(err, provider.ErrBadRequest):
		return "bad_request"
	case errors.Is(err, provider.ErrTransient):
		return "unavailable"
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	}
	return semconv.ErrorTypeOther.Value.AsString()
}
