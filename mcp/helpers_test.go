package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
)

// TestMain lets the test binary stand as a stdio server.
func TestMain(m *testing.M) {
	if os.Getenv("MCP_TEST_SERVE") == "" {
		os.Exit(m.Run())
	}
	if err := counting(sample()).ServeStdio(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// peer returns the way to a new server written with the Python SDK.
func peer(t *testing.T, transport string) mcp.Config {
	t.Helper()
	if transport == "stdio" {
		return mcp.Config{Command: testenv.Python(t), Args: []string{"testdata/server.py"}}
	}
	return mcp.Config{URL: listening(t, "testdata/server.py", transport)}
}

// listening starts a script that prints the URL at which it serves.
func listening(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Python(t), args...)
	out, err := cmd.StdoutPipe()
	testenv.Check(t, err)
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	url, err := bufio.NewReader(out).ReadString('\n')
	testenv.Check(t, err)
	return strings.TrimSpace(url)
}

func connect(t *testing.T, config mcp.Config) *mcp.Client {
	t.Helper()
	client, err := mcp.Connect(t.Context(), config)
	testenv.Check(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func find(client *mcp.Client, name string) agent.Tool {
	for _, tool := range client.Tools() {
		if tool.Spec().Name == name {
			return tool
		}
	}
	panic("no tool " + name + " among " + names(client.Tools()))
}

func names(tools []agent.Tool) string {
	var list []string
	for _, tool := range tools {
		list = append(list, tool.Spec().Name)
	}
	return strings.Join(list, " ")
}

func call(ctx context.Context, client *mcp.Client, name, args string) (agent.Value, error) {
	result, err := find(client, name).Call(ctx, agent.ToolCall{Name: name, Args: json.RawMessage(args)})
	return result.Value, err
}

// wantValue compares JSON text, so the order of keys counts.
func wantValue(t *testing.T, client *mcp.Client, name, args, want string) {
	t.Helper()
	value, err := call(t.Context(), client, name, args)
	if got := strings.NewReplacer(`": `, `":`, `, `, `,`).Replace(string(value)); err != nil || got != want {
		t.Errorf("%s(%.200s) = %.200s, %v; want %.200s", name, args, got, err, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %.600v; want one with %q", err, part)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// wantGone counts a zombie as gone: an orphan waits on init to be reaped.
func wantGone(t *testing.T, pids ...int) {
	t.Helper()
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		testenv.Missing(t, "/proc")
	}
	for _, pid := range pids {
		eventually(t, fmt.Sprint("the end of process ", pid), func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}
