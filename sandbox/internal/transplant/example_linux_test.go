//go:build amd64 || arm64

package transplant_test

import (
	"context"
	"fmt"
	"os"

	"github.com/agentsmith/agentsmith/sandbox/internal/transplant"
)

// Only a child of the named parent is ever traced, and this program has none.
func ExampleCopy() {
	from, to := transplant.Process{Parent: os.Getpid(), PID: 3}, transplant.Process{Parent: os.Getpid(), PID: 4}
	fmt.Println(transplant.Copy(context.Background(), from, to, 512<<20))
	// Output: the process has ended
}
