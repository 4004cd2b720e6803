package provider

import "errors"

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
