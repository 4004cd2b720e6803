package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/mcp"
)

func TestMain(m *testing.M) { maintest.Main(m, main) }

type args = map[string]any

type client struct {
	*mcp.Client
	t *testing.T
}

func connect(t *testing.T, config mcp.Config) client {
	t.Helper()
	c, err := mcp.Connect(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return client{c, t}
}

func stdio(t *testing.T, flags ...string) mcp.Config {
	cmd := maintest.Command(t, flags...)
	return mcp.Config{Command: cmd.Path, Args: flags, Dir: cmd.Dir, Env: map[string]string{maintest.Variable: "1"}}
}

// want looks for text in a tool's value, or after "error: " in its error.
func (c client) want(name string, in args, text string) {
	c.t.Helper()
	raw, _ := json.Marshal(in)
	tools := c.Tools()
	tool := tools[slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Spec().Name == name })]
	result, err := tool.Call(c.t.Context(), agent.ToolCall{Args: raw})
	got := result.Value.String()
	if err != nil {
		got = err.Error()
	}
	if text, fails := strings.CutPrefix(text, "error: "); fails != (err != nil) || !strings.Contains(got, text) {
		c.t.Errorf("%s(%s) = %q, %v; want %q", name, raw, result.Value, err, text)
	}
}

func TestSandboxForEachClient(t *testing.T) {
	cmd := maintest.Command(t, "--tools", "python", "--http", ":0", "--max-clients", "2")
	cmd.Env = append(cmd.Env, "MCP_TOKEN=open-sesame")
	url, _ := maintest.Serve(t, cmd)
	if _, err := mcp.Connect(t.Context(), mcp.Config{URL: url}); !strings.Contains(fmt.Sprint(err), "401") {
		t.Errorf("without the token: %v", err)
	}
	config := mcp.Config{URL: url, Headers: map[string]string{"Authorization": "Bearer open-sesame"}}
	a, b := connect(t, config), connect(t, config)
	a.want("python", args{"code": "x = 0; open('mine', 'w').close()"}, "(no output)")
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { a.want("python", args{"code": "import time; time.sleep(0.05); x += 10"}, "") })
	}
	calls.Wait()
	a.want("python", args{"code": "x + 2"}, "42")
	b.want("python", args{"code": "x"}, "error: NameError")
	b.want("python", args{"code": "import os; os.listdir(), os.getenv('MCP_TOKEN')"}, "([], None)")
	if _, err := mcp.Connect(t.Context(), config); !strings.Contains(fmt.Sprint(err), "full") {
		t.Errorf("a third client: %v", err)
	}
}

func TestShellFilesAndLimits(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	testenv.Check(t, os.WriteFile(outside, []byte("private"), 0o644))
	c := connect(t, stdio(t, "--tools", "python", "--max-memory", "200", "--max-output", "100", "--max-disk", "8"))
	c.want("write_file", args{"filepath": "lib/calc.py", "content": "x = 1\n"}, "Created lib/calc.py")
	c.want("edit_file", args{"filepath": "lib/calc.py", "old_str": "1", "new_str": "42"}, "")
	c.want("python", args{"code": "from lib import calc; open('out', 'w').write(str(calc.x))"}, "2")
	c.want("read_file", args{"filepath": "out"}, "1: 42")
	c.want("read_file", args{"filepath": "calc.py"}, "error: Did you mean: lib/calc.py")
	c.want("list_files", args{"pattern": "*.py"}, "lib/calc.py")
	c.want("run_command", args{"command": "cat calc.py", "workdir": "lib"}, "x = 42")
	c.want("read_file", args{"filepath": outside}, "error: ")
	c.want("python", args{"code": "print('x' * 1000)"}, "left out")
	c.want("python", args{"code": "import time; b = b'x' * (300 << 20); time.sleep(5)"}, "error: 200")
	c.want("python", args{"code": "open('big', 'wb').write(bytes(16 << 20)); time.sleep(5)"}, "error: ")

	c = connect(t, stdio(t, "--tools", "python", "--max-time", "0.5"))
	c.want("run_command", args{"command": "sleep 20"}, "timed out after 500ms")
}

func TestTestsAreFound(t *testing.T) {
	dir := t.TempDir()
	testrepo.Files{"test_a.py": "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"}.Write(t, dir)
	c := connect(t, stdio(t, "--tools", "repo", "--repo", dir))
	c.want("run_tests", nil, "The tests passed")
	if specs := c.Tools(); !slices.ContainsFunc(specs, func(t agent.Tool) bool { return t.Spec().Name == "read_file" && t.Spec().ReadOnly }) {
		t.Error("read_file is not read-only")
	}
	connect(t, stdio(t, "--tools", "repo,mbpp", "--repo", dir)) // with one run_tests
}

func TestPythonSDKClient(t *testing.T) {
	const script = `
import asyncio, os, sys
from mcp import Client, StdioServerParameters
async def main():
    local = StdioServerParameters(command=sys.argv[1], args=["--tools", "python"], env={sys.argv[2]: "1"})
    for server in local, sys.argv[3]:
        async with Client(server) as client:
            await client.call_tool("python", {"code": "x = 6"})
            print((await client.call_tool("python", {"code": "x * 7"})).content[0].text)
asyncio.run(main())`
	cmd := maintest.Command(t, "--tools", "python", "--http", "127.0.0.1:0")
	url, _ := maintest.Serve(t, cmd)
	stdout, stderr, _ := maintest.Run(t, exec.Command(testenv.Python(t), "-c", script, cmd.Path, maintest.Variable, url))
	if stdout != "42\n42\n" {
		t.Errorf("output %q\n%s", stdout, stderr)
	}
}

func TestMBPP(t *testing.T) {
	c := connect(t, stdio(t, "--tools", "mbpp"))
	for code, success := range map[string]bool{"def f(): return 1": true, "def f(): return 2": false} {
		raw, _ := json.Marshal(args{"code": code, "test_list": []string{"assert f() == 1"}})
		result, err := c.Tools()[0].Call(t.Context(), agent.ToolCall{Args: raw})
		var report struct{ Success bool }
		if err != nil || json.Unmarshal([]byte(result.Value.String()), &report) != nil || report.Success != success {
			t.Errorf("%s: %s, %v", code, result.Value, err)
		}
	}
}

func TestRepo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "calc.py")
	if err := os.WriteFile(file, []byte("def add(a, b):\n    return a - b\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	testrepo.Files{".env": "KEY=secret"}.Write(t, filepath.Dir(file))
	config := stdio(t, "--tools", "repo,python", "--test", "python3 -B -c 'import calc; print(\"sum\", calc.add(2, 3))'")
	config.Env["TESTBED_PATH"] = filepath.Dir(file)
	c := connect(t, config)
	var names []string
	for _, tool := range c.Tools() {
		names = append(names, tool.Spec().Name)
	}
	if want := slices.Sorted(strings.FieldsSeq(mcpflags.RepoTools + " python")); !slices.Equal(names, want) {
		t.Errorf("the tools are %q, want %q", names, want)
	}
	c.want("read_file", args{"filepath": "/testbed/calc.py"}, "2:     return a - b")
	c.want("edit_file", args{"filepath": "calc.py", "old_str": "a - b", "new_str": "a + b"}, "")
	c.want("run_tests", nil, "sum 5")
	c.want("run_command", args{"command": "python3 -c 'print(len(bytes(600 << 20)) >> 20)'"}, "600\n") // a build needs more than a step
	c.want("python", args{"code": "open('calc.py').read()"}, "a + b")
	c.want("read_file", args{"filepath": ".env"}, "error: there is no file")
	c.want("python", args{"code": "open('note', 'w').write('n'); open('.env')"}, "error: FileNotFoundError")
	testrepo.Contains(t, fmt.Sprint(testrepo.Read(t, filepath.Dir(file))), "a + b", "note:n")
	if patch, err := c.ReadResource(t.Context(), "repo://patch"); err != nil || !strings.Contains(patch[0].Text, "+    return a + b") {
		t.Errorf("the patch is %v, %v", patch, err)
	}
	if prompt, err := c.GetPrompt(t.Context(), "fix", map[string]string{"issue": "It subtracts."}); err != nil || prompt[1].Text != "It subtracts." {
		t.Errorf("the prompt is %v, %v", prompt, err)
	}
}

func TestBadUsage(t *testing.T) {
	t.Setenv("TESTBED_PATH", "")
	t.Setenv("MCP_TOKEN", "")
	for flags, want := range map[string]string{
		"":                              "2 --tools takes",
		"--tools perl":                  "2 --tools takes",
		"--tools python --max-memory 0": "2 --max-memory must be more than 0",
		"--tools repo":                  "2 needs --repo",
		"--tools mbpp --repo .":         "2 need --tools repo",
		"--tools repo --repo absent":    "1 absent is not a directory",
		"--tools mbpp --http 0.0.0.0:0": "1 needs a bearer token",
	} {
		_, stderr, status := maintest.Run(t, maintest.Command(t, strings.Fields(flags)...))
		if fmt.Sprint(status) != want[:1] || !strings.Contains(stderr, want[2:]) {
			t.Errorf("%q: status %d, %s; want %s", flags, status, stderr, want)
		}
	}
}
