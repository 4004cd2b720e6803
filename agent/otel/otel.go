package otel

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

const scope = "github.com/agentsmith/agentsmith/agent/otel"

// Options say where telemetry goes and what it holds.
type Options struct {
	// TracerProvider and MeterProvider default to the global ones.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Agent names the agent. A run within a tool's call, as that of [agent.AsTool], has
	// the tool's name instead, so one set of hooks serves an agent and its sub-agents.
	Agent string
	// Content adds prompts, replies, code, arguments, results and the texts of errors to
	// spans. Long ones are shortened, and an image is only named.
	Content bool
}

// Hooks returns hooks that report each run, step, request and call of a tool. They
// change nothing in a run, and may serve any number of runs at once.
//
// Add other hooks with [agent.JoinHooks], after these: their spans are then children of
// the right ones, and what they veto is reported too.
func Hooks(options Options) agent.Hooks {
	r := newRecorder(options)
	return agent.Hooks{
		BeforeRun: r.beforeRun, AfterRun: r.afterRun,
		BeforeStep: r.beforeStep, AfterStep: r.afterStep,
		BeforeRequest: r.beforeRequest, OnWait: r.onWait, AfterRequest: r.afterRequest,
		BeforeTool: r.beforeTool, AfterTool: r.afterTool,
	}
}

// Provider returns a provider that asks p and reports the requests that no hook sees,
// such as those of [agent.Complete]. One that [Hooks] reports is not reported again.
func Provider(p provider.Provider, options Options) provider.Provider {
	return reported{p, newRecorder(options)}
}

type reported struct {
	inner    provider.Provider
	recorder *recorder
}

// URL serves [provider.URL].
func (p reported) URL() string { return provider.URL(p.inner) }

func (p reported) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	if current(ctx).kind == kindChat {
		return p.inner.Complete(ctx, req)
	}
	ctx = p.recorder.startChat(ctx, req)
	onWait := req.OnWait
	req.OnWait = func(wait provider.Wait) {
		p.recorder.onWait(ctx, wait)
		if onWait != nil {
			onWait(wait)
		}
	}
	reply, err := p.inner.Complete(ctx, req)
	p.recorder.afterRequest(ctx, reply, err)
	return reply, err
}

// A recorder has the hooks as its methods. It does not change: what an After hook needs
// of its Before hook is an [operation] in the context.
type recorder struct {
	agent   string
	content bool
	tracer  trace.Tracer
	metrics
}

func newRecorder(o Options) *recorder {
	if o.TracerProvider == nil {
		o.TracerProvider = otel.GetTracerProvider()
	}
	if o.MeterProvider == nil {
		o.MeterProvider = otel.GetMeterProvider()
	}
	return &recorder{
		agent: o.Agent, content: o.Content,
		tracer:  o.TracerProvider.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)),
		metrics: newMetrics(o.MeterProvider.Meter(scope, metric.WithSchemaURL(semconv.SchemaURL))),
	}
}
