package loop_test

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/loop"
)

func ExampleStopFor() {
	for _, cause := range []error{nil, context.Canceled, context.DeadlineExceeded} {
		ctx, cancel := context.WithCancelCause(context.Background())
		if cause != nil {
			cancel(cause)
		}
		err := loop.StopFor(ctx, agent.StopProvider, io.EOF)
		cancel(nil)
		stop := agent.Stop(loop.StopOf(err))
		fmt.Println(stop, stop == agent.StopCanceled || stop == agent.StopTime, errors.Is(err, agent.ErrNoAnswer))
	}
	// Output:
	// provider_error false false
	// canceled true false
	// time_limit true true
}
