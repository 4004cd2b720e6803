//go:build linux

package main

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

const mcpProgram = `
print(replace_text("a-b", "a", "b"), replace_text(new_str="a", old_str="b", text="a-b"))
print(span(1, 6, step=2), span(from_=2), point(4)["x"], read_resource("notes://today"))
print("replace_text" in dir(), replace_text.__doc__.splitlines()[-1])
for tool, args, word in (refuse, [], "out of stock"), (big, [10_000_000], "too large"), (die, [], "the server"):
    try:
        tool(*args)
    except ToolError as e:
        print(word in str(e) or e)
`

// TestMCPTools uses a server written with the official Python SDK.
func TestMCPTools(t *testing.T) {
	python := testenv.Python(t)
	script, err := filepath.Abs("../../mcp/testdata/server.py")
	if err != nil {
		t.Fatal(err)
	}
	server := exec.Command(python, script, "http")
	out, err := server.StdoutPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("the server did not start:", err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	url, _ := bufio.NewReader(out).ReadString('\n')

	const want = "b-b a-a\n[1, 3, 5] [2] 5 Rain.\nTrue Replace old_str with new_str.\nTrue\nTrue\nTrue\n"
	for flag, value := range map[string]string{"--mcp-stdio": "'" + python + "' '" + script + "'", "--mcp-server": strings.TrimSpace(url)} {
		cmd := maintest.Command(t, flag, value)
		cmd.Stdin = strings.NewReader(mcpProgram)
		if stdout, stderr, status := maintest.Run(t, cmd); stdout != want || status != 0 {
			t.Errorf("%s: status %d\nstdout: %s\nstderr: %s", flag, status, stdout, stderr)
		}
	}
}
