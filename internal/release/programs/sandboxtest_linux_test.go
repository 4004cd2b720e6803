package programs

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

func Example_sandboxtestCheckGuard() {
	for _, isolation := range []rlimit.Isolation{rlimit.Auto, rlimit.Unconfined} {
		opener := rlimit.Options{Isolation: isolation}
		fmt.Println(sandboxtest.CheckGuard(context.Background(), opener, sandbox.Config{}, sandbox.GuardFiles))
	}
	// Output:
	// <nil>
	// sandboxtest: guard breached: code read a host file
}
