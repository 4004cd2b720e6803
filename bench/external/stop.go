package external

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/agent"
)

// stopped is an error that ends a run, with the name of that stop.
type stopped struct {
	stop agent.Stop
	err  error
}

func (s stopped) Error() string { return s.err.Error() }
func (s stopped) Unwrap() error { return s.err }

// noAnswer returns the error for a stop that is the model's own failure.
func noAnswer(stop agent.Stop, format string, args ...any) error {
	return stopped{stop, fmt.Errorf("%w: %w", agent.ErrNoAnswer, fmt.Errorf(format, args...))}
}

// stopFor names the stop for err. Once ctx has ended that is the cause, however err words it.
func stopFor(ctx context.Context, stop agent.Stop, err error) error {
	cause := context.Cause(ctx)
	if cause == nil {
		return stopped{stop, err}
	}
	if !errors.Is(err, cause) {
		err = fmt.Errorf("%w (%w)", cause, err)
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return noAnswer(agent.StopTime, "out of time: %w", err)
	}
	return stopped{agent.StopCanceled, err}
}
