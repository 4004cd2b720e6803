package repo_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func local(t testing.TB) sandbox.Opener {
	server, err := rlimit.NewServer(t.Context(), rlimit.Options{})
	must(t, err)
	t.Cleanup(func() { server.Close() })
	return server
}

func eachExecutor(t *testing.T, test func(*testing.T, sandbox.Opener)) {
	t.Run("rlimit", func(t *testing.T) { test(t, local(t)) })
}
