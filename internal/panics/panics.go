// Package panics keeps a panic in a user's tool, suite or handler from ending the
// other work of the process.
package panics

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Recover turns a panic into an error that says where it happened. It must be deferred
// itself, and not be called by a deferred function.
func Recover(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v (at %s)", p, origin())
	}
}

// origin returns the place that panicked. A model may read it, so it leaves out the folder.
func origin() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(strings.TrimPrefix(frame.Function, "internal/"), "runtime") {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}
