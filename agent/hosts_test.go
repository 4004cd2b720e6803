package agent_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestShellToolSaysWhyAHostWasRefused(t *testing.T) {
	t.Parallel()
	box := testbox.Rlimit(t).Open(t, sandbox.Config{AllowHosts: []string{"allowed.invalid"}})
	args := json.RawMessage(`{"command": "git ls-remote https://other.invalid/x"}`)
	result, err := agent.ShellTool(box).Call(t.Context(), agent.ToolCall{Name: "bash", Args: args})
	if text := result.Value.String(); err != nil || !strings.Contains(text, "Note: The sandbox refused a connection to other.invalid:443") {
		t.Errorf("%s, %v", text, err)
	}
}
