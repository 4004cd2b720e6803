package openai

import (
	"fmt"
	"strings"
	"time"
)

// An Error is a failure that the client could not deal with. It holds no key.
type Error struct {
	// Kind is one of package provider's kinds of failure, such as
	// [provider.ErrQuota]. The error matches it under [errors.Is].
	Kind error
	// URL is the endpoint's base URL.
	URL string
	// Status is the HTTP status, or the one that the body gave in its place.
	// It is 0 if there was no response.
	Status int
	// Message is the provider's account, shortened.
	Message string
	// RetryAfter is the wait that the provider asked for, or 0.
	RetryAfter time.Duration

	unsent bool // the configuration is at fault, and no request was made
}

// Error gives the endpoint, the kind, the status and the provider's message.
func (e *Error) Error() string {
	if e.unsent {
		return "openai: " + e.Message
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %v", e.URL, e.Kind)
	if e.Status != 0 {
		fmt.Fprintf(&b, " (HTTP %d)", e.Status)
	}
	if e.Message != "" {
		b.WriteString(": " + e.Message)
	}
	if e.RetryAfter >= time.Second {
		fmt.Fprintf(&b, " (retry in %v)", e.RetryAfter.Round(time.Second))
	}
	return b.String()
}

// Unwrap returns e.Kind.
func (e *Error) Unwrap() error { return e.Kind }
