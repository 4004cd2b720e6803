package sandboxtest_test

import (
	"context"
	"errors"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

func TestHostsGuard(t *testing.T) {
	t.Parallel()
	careless := sandbox.OpenerFunc(func(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
		c.Network, c.AllowHosts = true, nil
		return rlimit.Open(ctx, c)
	})
	for opener, want := range map[sandbox.Opener]error{
		&careless: sandboxtest.ErrBreach,
		&rlimit.Options{Isolation: rlimit.Unconfined}: errors.ErrUnsupported,
	} {
		if err := sandboxtest.CheckGuard(t.Context(), opener, sandbox.Config{}, sandbox.GuardHosts); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
