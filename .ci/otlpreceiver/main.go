// Otlpreceiver runs the OpenTelemetry Collector's OTLP receiver for the tests of
// telemetry. It is a module of its own, so that the library does not require the Collector.
//
//	otlpreceiver HTTP-ADDRESS GRPC-ADDRESS
//
// It prints an empty line once it listens, and then each export as a line of OTLP JSON,
// before it acknowledges that export. It ends when its standard input does.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: otlpreceiver HTTP-ADDRESS GRPC-ADDRESS")
	}
	ctx, factory := context.Background(), otlpreceiver.NewFactory()
	config, settings := factory.CreateDefaultConfig(), receivertest.NewNopSettings(factory.Type())
	check(confmap.NewFromStringMap(map[string]any{
		"protocols::http::endpoint": os.Args[1],
		"protocols::grpc::endpoint": os.Args[2],
	}).Unmarshal(config))

	traces, err := consumer.NewTraces(func(_ context.Context, traces ptrace.Traces) error {
		return show(new(ptrace.JSONMarshaler).MarshalTraces(traces))
	})
	check(err)
	metrics, err := consumer.NewMetrics(func(_ context.Context, metrics pmetric.Metrics) error {
		return show(new(pmetric.JSONMarshaler).MarshalMetrics(metrics))
	})
	check(err)
	_, err = factory.CreateMetrics(ctx, settings, config, metrics)
	check(err)
	receiver, err := factory.CreateTraces(ctx, settings, config, traces) // the same one, for the same config
	check(err)

	check(receiver.Start(ctx, componenttest.NewNopHost()))
	fmt.Println()
	_, err = io.Copy(io.Discard, os.Stdin)
	check(err)
	check(receiver.Shutdown(ctx))
}

func show(line []byte, err error) error {
	if err == nil {
		_, err = fmt.Printf("%s\n", line)
	}
	return err
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
