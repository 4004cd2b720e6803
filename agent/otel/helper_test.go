package otel_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/otel"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testotlp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

// secret stands in every piece of content.
const secret = "hush"

// A memory keeps telemetry for a test.
type memory struct {
	otel.Options
	t      *testing.T
	spans  *tracetest.SpanRecorder
	reader *sdkmetric.ManualReader
}

func newMemory(t *testing.T) *memory {
	m := &memory{t: t, spans: tracetest.NewSpanRecorder(), reader: sdkmetric.NewManualReader()}
	m.Options = otel.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(m.spans)),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(m.reader)),
		Agent:          "lead",
	}
	t.Cleanup(func() {
		if started, ended := len(m.spans.Started()), len(m.spans.Ended()); started != ended {
			t.Errorf("%d spans started and %d ended", started, ended)
		}
	})
	return m
}

func (m *memory) hooks() agent.Hooks { return otel.Hooks(m.Options) }

// wantTraces compares outlines in which a span that failed has its error.type after a "!".
func (m *memory) wantTraces(want ...string) {
	m.t.Helper()
	var spans []testotlp.Span
	for i, s := range m.spans.Started() {
		span := testotlp.Span{TraceID: s.SpanContext().TraceID().String(), SpanID: s.SpanContext().SpanID().String(), Name: s.Name(), Start: int64(i)}
		if s.Parent().IsValid() {
			span.ParentSpanID = s.Parent().SpanID().String()
		}
		if kind := values(s.Attributes())["error.type"]; kind != nil || s.Status().Code != 0 {
			span.Name += fmt.Sprint(" !", kind)
		}
		spans = append(spans, span)
	}
	got, err := testotlp.Outlines(spans)
	testenv.Check(m.t, err)
	wantOutlines(m.t, got, want...)
}

func wantOutlines(t *testing.T, got []string, want ...string) {
	t.Helper()
	for i := range want {
		want[i] = strings.TrimPrefix(want[i], "\n") + "\n"
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("traces (-want +got):\n%s", diff)
	}
}

// named returns the attributes of each span of that name.
func (m *memory) named(name string) (all []map[string]any) {
	m.t.Helper()
	for _, span := range m.spans.Started() {
		if span.Name() == name {
			all = append(all, values(span.Attributes()))
		}
	}
	if len(all) == 0 {
		m.t.Fatalf("there is no span %q", name)
	}
	return all
}

func values(attributes []attribute.KeyValue) map[string]any {
	all := map[string]any{}
	for _, a := range attributes {
		all[string(a.Key)] = a.Value.AsInterface()
	}
	return all
}

func (m *memory) metrics() map[string]metricdata.Aggregation {
	var collected metricdata.ResourceMetrics
	testenv.Check(m.t, m.reader.Collect(context.Background(), &collected))
	all := map[string]metricdata.Aggregation{}
	for _, scope := range collected.ScopeMetrics {
		for _, metric := range scope.Metrics {
			all[metric.Name] = metric.Data
		}
	}
	return all
}

// totals sums each metric. Tokens are summed by type, and durations counted by operation.
func (m *memory) totals() map[string]float64 {
	totals := map[string]float64{}
	for name, data := range m.metrics() {
		switch data := data.(type) {
		case metricdata.Histogram[int64]:
			for _, p := range data.DataPoints {
				totals[values(p.Attributes.ToSlice())["gen_ai.token.type"].(string)] += float64(p.Sum)
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				totals[values(p.Attributes.ToSlice())["gen_ai.operation.name"].(string)] += float64(p.Count)
			}
		case metricdata.Sum[float64]:
			for _, p := range data.DataPoints {
				totals[name] += p.Value
			}
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				totals[name] += float64(p.Value)
			}
		}
	}
	return totals
}

// everything returns all spans and metrics as text.
func (m *memory) everything() string {
	data, err := json.Marshal([]any{tracetest.SpanStubsFromReadOnlySpans(m.spans.Ended()), m.metrics()})
	testenv.Check(m.t, err)
	return string(data)
}

// priced makes each reply of script that of a live model, for 100 and 10 tokens and a quarter.
func priced(script provider.Provider) provider.Provider {
	return provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		reply, err := script.Complete(ctx, req)
		reply.Model, reply.Origin, reply.Usage = "m", "", provider.Usage{Input: 100, Output: 10, Dollars: new(0.25)}
		return reply, err
	})
}

type text struct {
	Text string `json:"text"`
}

var (
	echo = agent.NewTool("echo", "", func(_ context.Context, in text) (string, error) { return in.Text, nil })
	fail = agent.NewTool("fail", "", func(_ context.Context, in text) (string, error) { return "", fmt.Errorf("no %s", in.Text) })
)

// nested runs three levels of agents, of which the outermost writes code.
func nested(t *testing.T, hooks agent.Hooks) {
	inner := agent.Runner{
		Provider: priced(providertest.New().Call("echo", text{secret}).Say(secret)),
		Tools:    []agent.Tool{echo}, Native: true, Chat: true, Hooks: hooks,
	}
	middle := agent.Runner{
		Provider: priced(providertest.New().Call("inner", map[string]string{"task": secret}).Say(secret)),
		Tools:    []agent.Tool{agent.AsTool("inner", "", inner)}, Native: true, Chat: true, Hooks: hooks,
	}
	outer := agent.Runner{
		Provider: priced(providertest.New(maintest.Step("print('hush')\nfail('hush')"), maintest.Step("final_answer(middle('hush'))"))),
		Executor: testbox.Rlimit(t).Open(t, sandbox.Config{}),
		Tools:    []agent.Tool{agent.AsTool("middle", "", middle), fail}, Hooks: hooks,
	}
	_, err := outer.Run(t.Context(), agent.Task{Prompt: secret, Instructions: secret})
	testenv.Check(t, err)
}

const nestedTrace = `
invoke_agent lead
  step !failed
    chat m
    execute_tool fail !tool_error
  step
    chat m
    execute_tool middle
      invoke_agent middle
        step
          chat m
          execute_tool inner
            invoke_agent inner
              step
                chat m
                execute_tool echo
              step
                chat m
        step
          chat m`
