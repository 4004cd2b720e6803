package provider

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// The kinds of failure. A provider's error matches one of them under
// [errors.Is], or the context's error when the context ended the call.
var (
	// ErrRateLimit is a short limit that outlasted the time allowed for waiting.
	ErrRateLimit = errors.New("rate limited")
	// ErrQuota is a daily cap or spent credit: waiting a little will not help.
	ErrQuota = errors.New("quota spent")
	// ErrAuth is a missing or rejected key.
	ErrAuth = errors.New("key rejected")
	// ErrOverflow is a request too large for the model: send less.
	ErrOverflow = errors.New("context overflow")
	// ErrTransient is a server or network failure that outlasted the retries.
	ErrTransient = errors.New("provider unavailable")
	// ErrBadRequest is a request that the provider will never accept.
	ErrBadRequest = errors.New("bad request")
)

// An Error is a failure that a provider over HTTP could not deal with. It holds no key.
type Error struct {
	// Kind is one of the kinds of failure, such as [ErrQuota]. The error matches it
	// under [errors.Is].
	Kind error
	// URL is the endpoint's base URL. It is empty if the configuration is at fault,
	// and no request was made.
	URL string
	// Status is the HTTP status, or the one that the body gave in its place.
	// It is 0 if there was no response.
	Status int
	// Message is the provider's account, shortened.
	Message string
	// RetryAfter is the wait that the provider asked for, or 0.
	RetryAfter time.Duration
}

// Error gives the endpoint, the kind, the status and the provider's message.
func (e *Error) Error() string {
	if e.URL == "" {
		return cmp.Or(e.Message, fmt.Sprint(e.Kind))
	}
	text := fmt.Sprintf("%s: %v", e.URL, e.Kind)
	if e.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	if e.RetryAfter >= time.Second {
		text += fmt.Sprintf(" (retry in %v)", e.RetryAfter.Round(time.Second))
	}
	return text
}

// Unwrap returns e.Kind.
func (e *Error) Unwrap() error { return e.Kind }
