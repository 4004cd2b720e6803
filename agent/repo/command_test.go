package repo_test

import (
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestCommands(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"a.txt": "found\n"}), repo.Options{})
	for command, want := range map[string]string{
		"cd /testbed && cat a.txt":                        "found\n[/testbed was taken as",
		"F=/testbed/a.txt; cat $F </testbed/a.txt":        "found\n",
		`echo '/testbed' " /testbed" /testbeds a/testbed`: "/testbed  /testbed /testbeds a/testbed\n",
		`cd "/testbed" && cat '/testbed/a.txt'`:           "found\n",
		"echo /testbed > /testbed/b.txt; cat b.txt":       "/testbed\n",
		"cat <<END\ncd /testbed\nEND":                     "cd /testbed\n",
		`printf '10%%\r\033[32m100%%\033[0m\n'`:           "100%\n",
	} {
		got, err := w.try("run_command", command)
		if testenv.Check(t, err); len(got) < len(want) || got[:len(want)] != want {
			t.Errorf("%s: got %q, want %q first", command, got, want)
		}
	}
}

func TestTimeoutAndPython(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"calc.py": "one = 1\n"}), repo.Options{})
	contains(t, w.call("run_command", "echo begun; sleep 60; echo ended", ".", 0.5), "begun", "!ended", "!exit code")
	contains(t, w.call("run_command", "true", ".", 1e30), "exit code 0")
	contains(t, w.refusal("run_command", "true", ".", -1), "negative")
	contains(t, w.call("run_python", "import calc\nprint(calc.one)\nassert calc.one == 2"), "1\nTraceback", "assert calc.one == 2", "exit code 1")
	equal(t, w.patch(), "")
}

func TestFailureOfATestOrCommandIsReported(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"a.txt": ""}), repo.Options{Test: "false"})
	tools := map[string]agent.Tool{}
	for _, tool := range w.Tools() {
		tools[tool.Spec().Name] = tool
	}
	for _, c := range []struct {
		tool, args string
		failed     bool
	}{{"run_tests", "{}", true}, {"run_command", `{"command": "false"}`, true}, {"run_command", `{"command": "true"}`, false}} {
		result, err := tools[c.tool].Call(t.Context(), agent.ToolCall{Args: []byte(c.args)})
		if err != nil || result.Failed != c.failed {
			t.Errorf("%+v: %+v, %v", c, result, err)
		}
	}
}

func TestControlCharactersOfAFileCanBeSeen(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"a.txt": "one\rtwo\b\x1b[0m\r\n"}), repo.Options{})
	for tool, arg := range map[string]string{"read_file": "a.txt", "search_code": "one"} {
		got, err := w.try(tool, arg)
		testenv.Check(t, err)
		contains(t, got, "one␍two␈␛[0m")
	}
}
