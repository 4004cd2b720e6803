package sandbox

import (
	"context"
	"errors"
	"fmt"
)

// A Forker is a [Sandbox] that may be able to copy itself.
type Forker interface {
	// Fork returns a new sandbox with the same config and guards, and with copies of
	// the variables, the workspace, HOME and TMPDIR. Neither can reach the other, and
	// each is closed on its own. The context bounds the forking only.
	//
	// The error matches [errors.ErrUnsupported] if this sandbox can never be forked, and
	// is [ErrBusy] while a step runs or is suspended.
	Fork(context.Context) (Sandbox, error)
}

// Fork forks box if that is a [Forker]. Otherwise its error matches [errors.ErrUnsupported].
func Fork(ctx context.Context, box Sandbox) (Sandbox, error) {
	forker, ok := box.(Forker)
	if !ok {
		return nil, fmt.Errorf("sandbox: the %s executor cannot fork: %w", box.Info().Executor, errors.ErrUnsupported)
	}
	return forker.Fork(ctx)
}
