package otel_test

import (
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/agentsmith/agentsmith/agent/otel"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testotlp"
)

func TestARealReceiverGetsOneConnectedTrace(t *testing.T) {
	receiver := testotlp.Start(t)
	spans, err := otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL(receiver.HTTP+"/v1/traces"))
	testenv.Check(t, err)
	points, err := otlpmetrichttp.New(t.Context(), otlpmetrichttp.WithEndpointURL(receiver.HTTP+"/v1/metrics"))
	testenv.Check(t, err)
	traces := sdktrace.NewTracerProvider(sdktrace.WithBatcher(spans))
	metrics := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewPeriodicReader(points)))

	nested(t, otel.Hooks(otel.Options{TracerProvider: traces, MeterProvider: metrics, Agent: "lead"}))
	testenv.Check(t, traces.Shutdown(t.Context()))
	testenv.Check(t, metrics.Shutdown(t.Context()))

	wantOutlines(t, receiver.Traces(), regexp.MustCompile(` !\w+`).ReplaceAllString(nestedTrace, ""))
	got := receiver.Stop()
	if strings.Contains(got, secret) {
		t.Errorf("content was exported:\n%s", got)
	}
	for _, want := range []string{
		"gen_ai.client.token.usage", "[1,4,16,64,256,1024,4096,16384,65536,262144,1048576,4194304,16777216,67108864]",
		"gen_ai.client.operation.duration", "[0.01,0.02,0.04,0.08,0.16,0.32,0.64,1.28,2.56,5.12,10.24,20.48,40.96,81.92]",
		"agentsmith.client.cost",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("the receiver did not get %s", want)
		}
	}
}
