package loop

import (
	"context"
	"errors"
	"fmt"
)

// ErrNoAnswer is agent.ErrNoAnswer.
var ErrNoAnswer = errors.New("no answer")

// These are agent.StopTime and agent.StopCanceled.
const (
	stopTime     = "time_limit"
	stopCanceled = "canceled"
)

// A StopError carries the name of a stop out of a loop.
type StopError struct {
	Stop string // an agent.Stop
	Err  error
}

func (e *StopError) Error() string { return fmt.Sprint(e.Err) }
func (e *StopError) Unwrap() error { return e.Err }

// Stop returns err as a [StopError].
func Stop[S ~string](stop S, err error) error { return &StopError{string(stop), err} }

// NoAnswer returns the error for a stop that is the model's own failure.
func NoAnswer[S ~string](stop S, format string, args ...any) error {
	return Stop(stop, fmt.Errorf("%w: %w", ErrNoAnswer, fmt.Errorf(format, args...)))
}

// StopFor is [Stop] for the error of work that was given ctx. Once ctx has ended, that
// is the reason for stopping, however a provider or a sandbox has worded its error.
func StopFor[S ~string](ctx context.Context, stop S, err error) error {
	cause := context.Cause(ctx)
	if cause == nil {
		return Stop(stop, err)
	}
	if !errors.Is(err, cause) {
		err = fmt.Errorf("%w (%w)", cause, err)
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return NoAnswer(stopTime, "out of time: %w", err)
	}
	return Stop(stopCanceled, err)
}

// StopOf returns the name of the stop that err carries, or "".
func StopOf(err error) string {
	if e, ok := errors.AsType[*StopError](err); ok {
		return e.Stop
	}
	return ""
}
