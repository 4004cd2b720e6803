package sandbox

import (
	"context"
	"errors"
	"fmt"
)

// A SiblingOpener is a [Sandbox] that can open another of its kind.
type SiblingOpener interface {
	// OpenSibling opens a new sandbox with this one's executor. Where the config names no
	// image or interpreter it has this one's. It shares nothing else, and is closed on its own.
	OpenSibling(context.Context, Config) (Sandbox, error)
}

// OpenSibling opens a sandbox beside box if that is a [SiblingOpener], as those of this
// module are. What is built there runs in box, and owes nothing to what code has done in
// box. Otherwise its error matches [errors.ErrUnsupported].
func OpenSibling(ctx context.Context, box Sandbox, c Config) (Sandbox, error) {
	opener, ok := box.(SiblingOpener)
	if !ok {
		return nil, fmt.Errorf("sandbox: this %s sandbox cannot open another: %w", box.Info().Executor, errors.ErrUnsupported)
	}
	return opener.OpenSibling(ctx, c)
}
