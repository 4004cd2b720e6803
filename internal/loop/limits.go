package loop

import "context"

const (
	// DefaultSteps is the default of agent.Limits.Steps.
	DefaultSteps = 20
	// SafeReplyTokens is a bound on a reply that every server accepts, and so the default
	// of agent.Limits.ReplyTokens. Some servers count the bound against the context in advance.
	SafeReplyTokens = 4096
)

type limitedKey struct{}

// WithLimited returns a context for which [Limited] reports limited.
func WithLimited(ctx context.Context, limited bool) context.Context {
	return context.WithValue(ctx, limitedKey{}, limited)
}

// Limited reports whether ctx carries an agent.Budget that limits tokens, dollars or time.
func Limited(ctx context.Context) bool { return ctx.Value(limitedKey{}) == true }
