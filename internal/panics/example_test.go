package panics_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/panics"
)

func ExampleRecover() {
	tool := func() (err error) {
		defer panics.Recover(&err)
		panic("out of stock")
	}
	fmt.Println(tool())
	// Output: panic: out of stock (at example_test.go:12)
}
