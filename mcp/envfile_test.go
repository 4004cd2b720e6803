package mcp_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/mcp"
)

func TestAnEnvFileForAWindowsShellIsRefused(t *testing.T) {
	dir := t.TempDir()
	testrepo.Files{"vars": "set TOKEN=secret\r\n", ".mcp.json": `{"mcpServers": {"a": {"command": "x", "envFile": "${workspaceFolder}/vars"}}}`}.Write(t, dir)
	_, err := mcp.LoadConfig(filepath.Join(dir, ".mcp.json"))
	testrepo.Contains(t, fmt.Sprint(err), "want lines of the form NAME=VALUE", "!secret")
}
