package otel

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/semconv/v1.41.0/genaiconv"

	"github.com/agentsmith/agentsmith/provider"
)

type metrics struct {
	duration metric.Float64Histogram
	tokens   metric.Int64Histogram
	cost     metric.Float64Counter
	unpriced metric.Int64Counter
}

// newMetrics makes the instruments, with the buckets that the conventions advise.
func newMetrics(meter metric.Meter) metrics {
	duration, durationErr := genaiconv.NewClientOperationDuration(meter,
		metric.WithExplicitBucketBoundaries(0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92))
	tokens, tokensErr := genaiconv.NewClientTokenUsage(meter,
		metric.WithExplicitBucketBoundaries(1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576, 4194304, 16777216, 67108864))
	cost, costErr := meter.Float64Counter("agentsmith.client.cost",
		metric.WithUnit("{USD}"), metric.WithDescription("Cost of the requests whose cost is known."))
	unpriced, unpricedErr := meter.Int64Counter("agentsmith.client.unpriced_requests",
		metric.WithUnit("{request}"), metric.WithDescription("Number of requests that used tokens at an unknown cost."))
	if err := errors.Join(durationErr, tokensErr, costErr, unpricedErr); err != nil {
		otel.Handle(err) // a run does not fail for its telemetry
	}
	if cost == nil || unpriced == nil {
		cost, unpriced = noop.Float64Counter{}, noop.Int64Counter{}
	}
	return metrics{duration.Inst(), tokens.Inst(), cost, unpriced}
}

// count records what one request used. Nothing else adds to these metrics, so a request
// counts once, however deep its agent is nested.
func (m metrics) count(ctx context.Context, usage provider.Usage, labels []attribute.KeyValue) {
	of, used := metric.WithAttributes(labels...), usage.Input+usage.Output > 0
	if used && !usage.Estimated { // the conventions allow no guesses in this metric
		m.tokens.Record(ctx, int64(usage.Input), of, metric.WithAttributes(semconv.GenAITokenTypeInput))
		m.tokens.Record(ctx, int64(usage.Output), of, metric.WithAttributes(semconv.GenAITokenTypeOutput))
	}
	if usage.Dollars != nil {
		m.cost.Add(ctx, *usage.Dollars, of, metric.WithAttributes(keyEstimated.Bool(usage.Estimated)))
	} else if used {
		m.unpriced.Add(ctx, 1, of)
	}
}
