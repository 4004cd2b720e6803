package repo_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

type files = testrepo.Files

var contains = testrepo.Contains

// A fixture is a repository that is open in a sandbox.
type fixture struct {
	*repo.Repo
	t   testing.TB
	box sandbox.Sandbox
	dir string
}

func open(t testing.TB, opener sandbox.Opener, dir string, options repo.Options) *fixture {
	t.Helper()
	box, err := opener.Open(t.Context(), sandbox.Config{Workspace: dir})
	testenv.Check(t, err)
	t.Cleanup(func() { box.Close() })
	r, err := repo.Open(t.Context(), box, options)
	testenv.Check(t, err)
	return &fixture{r, t, box, dir}
}

func local(t testing.TB) sandbox.Opener { return testbox.Rlimit(t).Opener }

func eachExecutor(t *testing.T, test func(*testing.T, sandbox.Opener)) {
	testbox.Each(t, func(t *testing.T, box testbox.Box) { test(t, box.Opener) })
}

// each runs test on a new repository, on each executor.
func each(t *testing.T, start files, options repo.Options, test func(*testing.T, *fixture)) {
	eachExecutor(t, func(t *testing.T, opener sandbox.Opener) {
		test(t, open(t, opener, testrepo.New(t, start), options))
	})
}

// try calls a tool with arguments by position.
func (w *fixture) try(name string, args ...any) (string, error) {
	for _, tool := range w.Tools() {
		if spec := tool.Spec(); spec.Name == name {
			named := map[string]any{}
			for i, arg := range args {
				named[spec.Params[i]] = arg
			}
			raw, _ := json.Marshal(named)
			result, err := tool.Call(w.t.Context(), agent.ToolCall{Name: name, Args: raw})
			return strings.ReplaceAll(result.Value.String(), w.box.Info().Workspace+"/", "/ROOT/"), err
		}
	}
	return "", errors.New("no tool " + name)
}

func (w *fixture) call(name string, args ...any) string {
	w.t.Helper()
	output, err := w.try(name, args...)
	if err != nil {
		w.t.Fatalf("%s%q: %v", name, args, err)
	}
	return output
}

func (w *fixture) refusal(name string, args ...any) string {
	w.t.Helper()
	output, err := w.try(name, args...)
	if err == nil {
		w.t.Fatalf("%s%q was not refused: %s", name, args, output)
	}
	return err.Error()
}

func (w *fixture) shell(command string) {
	w.t.Helper()
	contains(w.t, w.call("run_command", "set -e; "+command), "exit code 0")
}

func (w *fixture) patch() string {
	w.t.Helper()
	patch, err := w.Patch(w.t.Context())
	testenv.Check(w.t, err)
	return patch
}

func (w *fixture) file(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	testenv.Check(w.t, err)
	return string(data)
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// script is a model that writes each of steps as Python.
func script(steps ...string) *providertest.Script {
	s := providertest.New()
	for _, step := range steps {
		s.Say("Thought: next.\n```python\n" + step + "\n```")
	}
	return s
}

// Each tool runs once on each executor here. Their finer points do not depend on it.
func TestToolsOnEachExecutor(t *testing.T) {
	start := files{"m.py": "def f():\r\n\treturn 1\r\n", "latin": "caf\xe9\n"}
	each(t, start, repo.Options{Test: "python3 use.py"}, func(t *testing.T, w *fixture) {
		w.call("write_file", "/testbed/use.py", "from m import f\nassert f() == 2\n")
		equal(t, w.call("list_files", ".", "*.py"), "m.py\nuse.py")
		contains(t, w.call("read_file", "latin"), "1: caf\ufffd\n[latin:1 is not utf-8.")
		equal(t, w.call("search_code", `\bf\(`), "/ROOT/m.py:1 def f():\n/ROOT/use.py:2 assert f() == 2")
		contains(t, w.call("search_function_or_class_definition_in_code", "f"), "/ROOT/m.py:1 ")
		contains(t, w.call("find_references", "f"), "/ROOT/use.py:2 ")
		contains(t, w.call("edit_file", "m.py", "1", "(2"), "syntax error")
		w.call("edit_file", "m.py", "(2", "2")
		contains(t, w.call("run_tests"), "passed")
		contains(t, w.call("get_patch"), "+\treturn 2\r\n", "b/use.py", "!pyc")
	})
}

func TestInstructionsNameNoTool(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, nil), repo.Options{Test: "true"})
	for _, tool := range w.Tools() {
		contains(t, w.Instructions(), "!"+tool.Spec().Name, "final_answer")
	}
}

func TestBrokenSandboxEndsTheRun(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"a": "a\n"}), repo.Options{Test: "true"})
	testenv.Check(t, w.box.Close())
	for name, args := range map[string]any{
		"read_file": files{"filepath": "a"}, "search_code": files{"pattern": "a"}, "run_command": files{"command": "true"},
		"run_tests": files{}, "get_patch": files{}, "final_answer": files{"answer": "done"},
	} {
		runner := agent.Runner{Provider: providertest.New().Call(name, args), Tools: w.Tools(), Native: true}
		result, err := runner.Run(t.Context(), agent.Task{Prompt: "Go.", Check: w.Check})
		if result.Stop != agent.StopAborted || !errors.Is(err, sandbox.ErrClosed) {
			t.Errorf("%s: stop %s, error %v", name, result.Stop, err)
		}
	}
}

func TestOpenWithoutGit(t *testing.T) {
	box, err := local(t).Open(t.Context(), sandbox.Config{CommandEnv: []string{"PATH=/nowhere"}})
	testenv.Check(t, err)
	defer box.Close()
	if _, err = repo.Open(t.Context(), box, repo.Options{}); err == nil || !strings.Contains(err.Error(), "git is not on") {
		t.Errorf("got %v", err)
	}
}

func TestInstructionsTellTheInterpretersApart(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, nil), repo.Options{})
	contains(t, w.Instructions(), "the interpreter that runs your own steps", "The project may have another interpreter", "named like a scratch file")
}
