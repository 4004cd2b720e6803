package maintest

import (
	"context"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp"
)

// MCP serves the tool hint(), which returns text, and returns the flags that
// reach it. The server also has a run_tests, to clash with the program's own.
func MCP(t *testing.T, text string) []string {
	t.Helper()
	say := func(context.Context, struct{}) (string, error) { return text, nil }
	server := mcp.Server{Tools: []agent.Tool{agent.NewTool("hint", "", say), agent.NewTool("run_tests", "", say)}}
	listener, err := server.Listen(":0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return []string{"--mcp-server", "http://" + listener.Addr().String() + "/mcp"}
}
