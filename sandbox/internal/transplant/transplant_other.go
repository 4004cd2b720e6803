//go:build !linux || !(amd64 || arm64)

package transplant

import (
	"context"
	"errors"
)

// Copy always fails on this system.
func Copy(context.Context, Process, Process, int64) error { return errors.ErrUnsupported }
