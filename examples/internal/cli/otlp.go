package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
)

// flushTime is the longest that a collector can delay a program's end.
const flushTime = 3 * time.Second

// An exporter sends a program's telemetry over OTLP, as the standard variables of
// OpenTelemetry say. Its providers are not made the global ones, to which the clients of
// containerd and others would report their every call.
type exporter struct {
	program string

	once     sync.Once
	traces   trace.TracerProvider
	metrics  metric.MeterProvider
	shutdown []func(context.Context) error // of the providers that export
	warned   sync.Once
}

// start sets up the providers on first use, and reports whether either exports.
func (e *exporter) start() bool {
	e.once.Do(func() {
		e.traces, e.metrics = tracenoop.NewTracerProvider(), metricnoop.NewMeterProvider()
		traces, metrics := e.protocol("TRACES"), e.protocol("METRICS")
		if traces == "" && metrics == "" {
			return
		}
		otel.SetErrorHandler(otel.ErrorHandlerFunc(e.warn))
		otel.SetLogger(logr.New(sdkLog{e}))
		ctx := context.Background()
		// The environment comes last, and wins. Without an instance, workers would overwrite each other's sums.
		service, err := resource.New(ctx, resource.WithTelemetrySDK(),
			resource.WithAttributes(semconv.ServiceName(e.program), semconv.ServiceInstanceID(rand.Text())), resource.WithFromEnv())
		e.warn(err)
		if traces != "" {
			e.warn(e.startTraces(ctx, traces, service))
		}
		if metrics != "" {
			e.warn(e.startMetrics(ctx, metrics, service))
		}
	})
	return len(e.shutdown) > 0
}

// protocol returns that by which a signal is to be exported, or "" if it is not to be.
// The SDK reads the other variables, but leaves these to the program.
func (e *exporter) protocol(signal string) string {
	setting := func(name string) string {
		return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
	}
	endpoint, protocol := setting("ENDPOINT"), cmp.Or(setting("PROTOCOL"), "http/protobuf")
	if endpoint == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_"+signal+"_EXPORTER") == "none" {
		return ""
	}
	// The SDK would send to its default address instead.
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" {
		e.warn(errors.New("the OTLP endpoint must be a URL, such as http://localhost:4318"))
		return ""
	}
	if protocol != "http/protobuf" && protocol != "grpc" {
		e.warn(fmt.Errorf("the OTLP protocol is %q: want http/protobuf or grpc", protocol))
		return ""
	}
	return protocol
}

func (e *exporter) startTraces(ctx context.Context, protocol string, service *resource.Resource) (err error) {
	var to sdktrace.SpanExporter
	if protocol == "grpc" {
		to, err = otlptracegrpc.New(ctx)
	} else {
		to, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return err
	}
	var batch []sdktrace.BatchSpanProcessorOption
	if capturesContent() && os.Getenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") == "" {
		batch = append(batch, sdktrace.WithMaxExportBatchSize(32)) // so a batch fits the 4 MiB that gRPC takes
	}
	traces := sdktrace.NewTracerProvider(sdktrace.WithBatcher(to, batch...), sdktrace.WithResource(service))
	e.traces, e.shutdown = traces, append(e.shutdown, traces.Shutdown)
	return nil
}

func (e *exporter) startMetrics(ctx context.Context, protocol string, service *resource.Resource) (err error) {
	var to sdkmetric.Exporter
	if protocol == "grpc" {
		to, err = otlpmetricgrpc.New(ctx)
	} else {
		to, err = otlpmetrichttp.New(ctx)
	}
	if err != nil {
		return err
	}
	metrics := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewPeriodicReader(to)), sdkmetric.WithResource(service))
	e.metrics, e.shutdown = metrics, append(e.shutdown, metrics.Shutdown)
	return nil
}

// flush sends what is left, and stops. Telemetry that is lost does not fail the work.
func (e *exporter) flush() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	var all sync.WaitGroup
	for _, shutdown := range e.shutdown {
		all.Go(func() { e.warn(shutdown(ctx)) })
	}
	all.Wait()
}

// warn tells of the first error only, since a collector that is down fails every export.
func (e *exporter) warn(err error) {
	if err != nil {
		e.warned.Do(func() { Logf("Warning: telemetry: %s", err) })
	}
}

// An sdkLog takes the place of the SDK's own log, which prints a header that it cannot
// parse, with the key in it. Only the message of an error is passed on.
type sdkLog struct{ *exporter }

func (l sdkLog) Error(_ error, message string, _ ...any) {
	l.warn(fmt.Errorf("the SDK failed at %q: check the OTEL_ variables, and write headers as NAME=VALUE,NAME=VALUE", message))
}

func (sdkLog) Init(logr.RuntimeInfo)            {}
func (sdkLog) Enabled(int) bool                 { return false }
func (sdkLog) Info(int, string, ...any)         {}
func (l sdkLog) WithValues(...any) logr.LogSink { return l }
func (l sdkLog) WithName(string) logr.LogSink   { return l }
