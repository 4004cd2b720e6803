// Package timelimit tells an agent of a time limit that its caller enforces.
// A context's deadline cannot, where the caller stops the clock during waits.
package timelimit

import (
	"context"
	"time"
)

type key struct{}

// With returns a context whose work may take limit.
func With(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, key{}, limit)
}

// From returns the limit that ctx was given, or 0.
func From(ctx context.Context) time.Duration {
	limit, _ := ctx.Value(key{}).(time.Duration)
	return limit
}
