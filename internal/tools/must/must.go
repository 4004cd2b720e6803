// Package must ends a developer's tool at its first error. Such a tool has
// nothing to clean up and nothing to go on with. The library never uses it.
package must

import "log"

// Do ends the program if err is not nil.
func Do(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Get returns value, or ends the program if err is not nil.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
