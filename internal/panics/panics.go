// Package panics keeps a panic in a user's tool, suite or handler from ending the
// other work of the process.
package panics

import "fmt"

// Recover turns a panic into an error. It must be deferred itself, and not be called
// by a deferred function.
func Recover(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}
