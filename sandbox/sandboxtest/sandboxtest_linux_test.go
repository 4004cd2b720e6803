package sandboxtest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

// unconfined has no guards, and limits so high that the attempts stay below them.
func unconfined(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	c.Limits = sandbox.Limits{Time: c.Limits.Time}
	return rlimit.Options{Isolation: rlimit.Unconfined}.Open(ctx, c)
}

func TestEveryGuardIsBreachedWithoutConfinement(t *testing.T) {
	for _, guard := range []string{
		sandbox.GuardFiles, sandbox.GuardMetadata, sandbox.GuardNetwork, sandbox.GuardEnvironment, sandbox.GuardSignals,
		sandbox.GuardPIDs, sandbox.GuardSyscalls, sandbox.GuardMemory, sandbox.GuardProcesses, sandbox.GuardDisk,
	} {
		t.Run(guard, func(t *testing.T) {
			t.Parallel()
			err := sandboxtest.CheckGuard(t.Context(), sandbox.OpenerFunc(unconfined), sandbox.Config{}, guard)
			if !errors.Is(err, sandboxtest.ErrBreach) {
				t.Errorf("got %v, want a breach", err)
			}
		})
	}
}

func TestSuiteFailsWithoutConfinement(t *testing.T) {
	if os.Getenv("EXPECT_FAILURE") != "" {
		sandboxtest.Run(t, sandbox.OpenerFunc(unconfined), sandbox.Config{})
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run", t.Name()+"/guards/(files|network)")
	cmd.Env = append(os.Environ(), "EXPECT_FAILURE=1")
	out, err := cmd.CombinedOutput()
	if err == nil || strings.Count(string(out), "guard breached") != 2 {
		t.Errorf("the suite gave %v:\n%s", err, out)
	}
}

func ExampleCheckGuard() {
	for _, isolation := range []rlimit.Isolation{rlimit.Auto, rlimit.Unconfined} {
		opener := rlimit.Options{Isolation: isolation}
		fmt.Println(sandboxtest.CheckGuard(context.Background(), opener, sandbox.Config{}, sandbox.GuardFiles))
	}
	// Output:
	// <nil>
	// sandboxtest: guard breached: code read a host file
}
