package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/otel"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// Hooks returns hooks that report runs to the collector that the environment names, or
// none if it names none. Join others after them.
func (p *Program) Hooks() agent.Hooks {
	options, ok := p.telemetry()
	if !ok {
		return agent.Hooks{}
	}
	return otel.Hooks(options)
}

// TraceProvider returns model, made to report the requests that no Runner makes.
func (p *Program) TraceProvider(model provider.Provider) provider.Provider {
	options, ok := p.telemetry()
	if !ok || model == nil {
		return model
	}
	return otel.Provider(model, options)
}

// TraceTask starts the span of a task that may be more than one run, so that all of it is
// one trace. The caller gives end the task's error.
func (p *Program) TraceTask(ctx context.Context, name string, attributes ...attribute.KeyValue) (_ context.Context, end func(error)) {
	options, ok := p.telemetry()
	if !ok {
		return ctx, func(error) {}
	}
	ctx, span := options.TracerProvider.Tracer("github.com/agentsmith/agentsmith/examples").Start(ctx, name, trace.WithAttributes(attributes...))
	return ctx, func(err error) {
		if err != nil {
			span.SetAttributes(semconv.ErrorTypeOther)
			span.SetStatus(codes.Error, "") // its text may quote content
		}
		span.End()
	}
}

// TraceExperiment returns e with one trace for each attempt, which holds all of the
// scaffold's runs and requests.
func (p *Program) TraceExperiment(e bench.Experiment) bench.Experiment {
	if _, ok := p.telemetry(); !ok {
		return e
	}
	e.Hooks = agent.JoinHooks(p.Hooks(), e.Hooks)
	e.Scaffolds = slices.Clone(e.Scaffolds)
	if len(e.Scaffolds) == 0 {
		e.Scaffolds = []bench.Scaffold{bench.CodeAct()}
	}
	for i, scaffold := range e.Scaffolds {
		e.Scaffolds[i].Solve = func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
			ctx, end := p.TraceTask(ctx, "solve "+a.Job.Suite, attribute.String("agentsmith.task.id", a.Job.TaskID),
				attribute.String("agentsmith.task.scaffold", a.Job.Scaffold), attribute.Int("agentsmith.task.repeat", a.Job.Repeat))
			a.Runner.Provider = p.TraceProvider(a.Runner.Provider)
			outcome, err := scaffold.Solve(ctx, a)
			end(err)
			return outcome, err
		}
	}
	return e
}

// telemetry returns what to report with, unless nothing is exported.
func (p *Program) telemetry() (_ otel.Options, ok bool) {
	if p.exporter == nil || !p.exporter.start() {
		return otel.Options{}, false
	}
	e := p.exporter
	return otel.Options{TracerProvider: e.traces, MeterProvider: e.metrics, Agent: e.program, Content: capturesContent()}, true
}

// capturesContent reads a variable that is "true" for some instrumentations, and for
// others names the places where content is to go.
func capturesContent() bool {
	capture := strings.ToLower(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	return slices.Contains([]string{"true", "span_only", "span_and_event"}, capture)
}
