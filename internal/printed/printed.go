// Package printed lets a host function tell the sandbox what to show when code
// prints the long string that the function returns.
//
// The text travels in the call's context, so it passes through any executor that
// wraps another, and one that knows nothing of it prints the string as it is.
package printed

import "context"

type key struct{}

// Into returns the context for a call whose short form is to be stored in short.
func Into(ctx context.Context, short *string) context.Context {
	return context.WithValue(ctx, key{}, short)
}

// As sets the short form of the value that the call with ctx is about to return.
func As(ctx context.Context, short string) {
	if into, ok := ctx.Value(key{}).(*string); ok {
		*into = short
	}
}
