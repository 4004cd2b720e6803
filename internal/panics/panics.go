// Package panics keeps a panic in a user's tool, suite or handler from ending the
// other work of the process.
package panics

import "fmt"

// Recover, when deferred, turns a panic into an error.
func Recover(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}
