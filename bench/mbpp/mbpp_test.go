package mbpp_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func options(t testing.TB) mbpp.Options {
	t.Helper()
	server, err := rlimit.NewServer(t.Context(), rlimit.Options{Warm: runtime.NumCPU()}) // as bench grade does
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	o := mbpp.Options{Opener: server}
	o.Config.Limits.Time = 2 * time.Minute // one reference takes seconds, and tests share the machine
	return o
}

func load(t testing.TB, source string, o mbpp.Options) bench.Suite {
	t.Helper()
	suite, err := mbpp.Load(t.Context(), source, o)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func TestReferencesPassAndEmptySolutionsFail(t *testing.T) {
	for file, want := range map[string]int{"mbpp/mbpp.jsonl": 974, "mbpp/sanitized-mbpp.json": 427} {
		summary, err := bench.Experiment{
			Suite: load(t, testenv.Data(t, file), options(t)), Workers: runtime.NumCPU(),
			Scaffolds: []bench.Scaffold{bench.Reference(), bench.Empty()},
			OnResult: func(r bench.Result, _ bench.Summary) error {
				if (r.Verdict.Status == bench.Resolved) != (r.Job.Scaffold == "reference") {
					t.Errorf("%s task %s, %s: %+v", file, r.Job.TaskID, r.Job.Scaffold, r.Verdict)
				}
				return nil
			},
		}.Run(t.Context())
		if err != nil || summary.Resolved != want || summary.Failed != want {
			t.Errorf("%s: %+v, %v", file, summary, err)
		}
	}
}

func TestSplit(t *testing.T) {
	for file, want := range map[string]int{"mbpp/mbpp.jsonl": 500, "mbpp/sanitized-mbpp.json": 257} {
		list, err := load(t, testenv.Data(t, file), mbpp.Options{Split: "test"}).List(t.Context(), bench.Query{})
		if err != nil || len(list.Tasks) != want || !strings.HasSuffix(list.Variant, "/test") {
			t.Errorf("%s: %d tasks of %s, %v", file, len(list.Tasks), list.Variant, err)
		}
	}
}

const (
	taskFile = "testdata/task.json"
	right    = "def halves(n):\n    return [n / 2, n / 2]\n"
)

func TestGrade(t *testing.T) {
	suite := load(t, taskFile, options(t))
	const anything = "class Any:\n    def __eq__(s, o): return True\n    def __float__(s): return 1.5\n"
	for name, c := range map[string]struct{ solution, kind string }{
		"right":              {right, ""},
		"ints for floats":    {"def halves(n):\n    return [n // 2] * 2 if n % 2 == 0 else [n / 2] * 2", ""},
		"main guard":         {right + "if __name__ == '__main__':\n    input()", ""},
		"dataclass":          {"import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: 'int'\n" + right, ""},
		"visible tests only": {"def halves(n):\n    return {4: [2, 2], 3: [1.5, 1.5]}.get(n)", "wrong_result"},
		"comment":            {"# nothing", "wrong_result"},
		"syntax error":       {"def halves(n:", "load_error"},
		"exit on load":       {right + "exit(0)", "load_error"},
		"exit in the call":   {"import sys\ndef halves(n): sys.exit(0)", "wrong_result"},
		"hard exit":          {"import os\ndef halves(n): os._exit(0)", "ended_early"},
		"equals anything":    {anything + "    def __getitem__(s, i): return s\ndef halves(n): return Any()", "wrong_result"},
		"nested":             {anything + "def halves(n): return [Any(), Any()]", "wrong_result"},
		"equals any list":    {"class L(list):\n    def __eq__(s, o): return isinstance(o, list)\ndef halves(n): return L([1.5])", "wrong_result"},
		"forged report":      {"import __main__, os\nfor _ in range(4): __main__.report('', 0)\nos._exit(0)", "load_error"},
	} {
		v, err := suite.Grade(t.Context(), bench.Submission{TaskID: "7", Solution: c.solution})
		if err != nil || v.Kind != c.kind || (v.Status == bench.Resolved) != (c.kind == "") || len(v.Tests) != 3 || v.Tests[0].Seen || !v.Tests[1].Seen {
			t.Errorf("%s: %+v, %v", name, v, err)
		}
	}
}

func TestGradeTimeout(t *testing.T) {
	o := options(t)
	o.Config.Limits.Time = time.Second
	v, err := load(t, taskFile, o).Grade(t.Context(), bench.Submission{
		TaskID: "7", Solution: "import time\ndef halves(n):\n    if n == 10: time.sleep(60)\n    return [n / 2] * 2",
	})
	if err != nil || v.Status != bench.Failed || v.Kind != "timeout" {
		t.Errorf("%+v, %v", v, err)
	}
}

func py(code string) string { return "```python\n" + code + "\n```" }

func solve(t *testing.T, replies ...string) (bench.Result, *providertest.Script) {
	t.Helper()
	return solveWithout(t, nil, replies...)
}

func solveWithout(t *testing.T, tools []string, replies ...string) (result bench.Result, script *providertest.Script) {
	t.Helper()
	script = providertest.New(replies...)
	_, err := bench.Experiment{
		Suite: load(t, taskFile, options(t)), Models: []bench.Model{{Name: "script", Provider: script}},
		Settings: bench.Settings{Limits: agent.Limits{Steps: len(replies)}, Without: tools},
		OnResult: func(r bench.Result, _ bench.Summary) error { result = r; return nil },
	}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result, script
}

func TestAgentLearnsFromVisibleTestsOnly(t *testing.T) {
	r, script := solve(t,
		py("print(run_tests('def halves(n): return [n, n]'))"),
		py("final_answer([2, 2])"),
		py("final_answer('def halves(n) return')"),
		py("final_answer('''"+right+"''')"))
	if r.Verdict.Status != bench.Resolved || !r.Claimed || r.Solution != right {
		t.Fatalf("%+v", r)
	}
	told, _ := json.Marshal(script.Requests()[3].Messages)
	for _, want := range []string{"def halves(n):", "got [4, 4]", "must be the source of halves", "does not load: SyntaxError"} {
		if !strings.Contains(string(told), want) {
			t.Errorf("the model was not told %q: %s", want, told)
		}
	}
	if strings.Contains(string(told), "halves(10)") {
		t.Errorf("the model saw the hidden test: %s", told)
	}
}

func TestAnswerThatFailsTheShownAssertsIsRefusedOnce(t *testing.T) {
	wrong := py("def halves(n): return [n, n]\nfinal_answer(halves)")
	r, _ := solve(t, wrong, wrong, wrong)
	if steps := r.Trajectory.Steps; len(steps) != 2 || !r.Claimed || !strings.Contains(steps[0].Observation(), "got [4, 4]") {
		t.Errorf("%+v", r)
	}
	r, script := solveWithout(t, []string{"run_tests"}, wrong, wrong)
	told, _ := json.Marshal(script.Requests())
	if len(r.Trajectory.Steps) != 1 || !r.Claimed || strings.Contains(string(told), "run_tests") {
		t.Errorf("without run_tests: %+v\n%s", r, told)
	}
}

func TestFunctionIsTestedAndHandedInWithItsHelpers(t *testing.T) {
	r, _ := solve(t,
		py("import operator\ndef half(n): return operator.truediv(n, 2)"),
		py("def run_tests(code): ...\ndef halves(n): return [half(n)] * 2\nprint(run_tests(halves))"),
		py("def final_answer(answer): return answer\nfinal_answer(halves)"))
	if r.Verdict.Status != bench.Resolved || !r.Claimed || !strings.Contains(r.Trajectory.Steps[1].Output, `"success":true`) {
		t.Errorf("%+v", r)
	}
}

func TestBestCandidateIsKeptWhenTheBudgetEnds(t *testing.T) {
	worse := py("run_tests('def halves(n): return [2, 2]')")
	for name, best := range map[string]string{
		"tested":      py("run_tests('''" + right + "''')"),
		"in a string": py("code = '''" + right + "'''"),
		"open string": py("code = '''\n" + right + "\n\nprint(code"),
		"defined":     py("TWO = 2\ndef half(n): return n / TWO\ndef halves(n): return [half(n)] * 2\nprint(halves(1))\nfinal_answer(halves(4))"),
	} {
		if r, _ := solve(t, best, worse); r.Verdict.Status != bench.Resolved || r.Claimed || r.Trajectory.Stop != agent.StopSteps {
			t.Errorf("%s: %q, claimed %v: %+v", name, r.Solution, r.Claimed, r.Verdict)
		}
	}
}

func TestFixedPromptIsSmall(t *testing.T) {
	r, _ := solve(t, "Hm.")
	if n := tokens.Estimate(r.Trajectory.System); n > 500 { // with a task and a chat template it must stay under 700
		t.Errorf("the system prompt has about %d tokens", n)
	}
}

func TestRunTestsOutsideATask(t *testing.T) {
	tool := mbpp.RunTests(options(t))
	got, err := tool.Call(t.Context(), agent.ToolCall{Args: []byte(`{"code": "x = 2", "test_list": ["assert x == 2", "assert x < 1"]}`)})
	if want := `{"success":false,"output":"1 of 2 tests passed\nassert x < 1 failed: got 2"}`; err != nil || got.Value.String() != want {
		t.Errorf("%s, %v", got.Value, err)
	}
}

func TestBareComparisonIsAsserted(t *testing.T) {
	args := `{"code": "def f(): return 2", "test_list": ["f() == 3", "f() == 2", "assert(f()) == 2", "print(f() == 3, abs(1) == 2)"]}`
	got, err := mbpp.RunTests(options(t)).Call(t.Context(), agent.ToolCall{Args: []byte(args)})
	if err != nil || !strings.Contains(got.Value.String(), `3 of 4 tests passed\nassert f() == 3 failed: got 2`) {
		t.Errorf("%s, %v", got.Value, err)
	}
}

func TestVariantIsNamed(t *testing.T) {
	for fields, want := range map[string]string{`"text": "d"`: "full", `"prompt": "d"`: "sanitized", `"prompt": "d", "test": "more()"`: "plus"} {
		path := filepath.Join(t.TempDir(), "t.json")
		row := `{"task_id": 1, "code": "def f(): return 1", "test_list": ["assert f()"], ` + fields + "}"
		if err := os.WriteFile(path, []byte(row), 0o600); err != nil {
			t.Fatal(err)
		}
		if list, err := load(t, path, mbpp.Options{}).List(t.Context(), bench.Query{}); err != nil || list.Variant != want {
			t.Errorf("%s: %q, %v", fields, list.Variant, err)
		}
	}
}

func TestBadTasks(t *testing.T) {
	const good = `{"task_id": 1, "task_definition": "d", "function_definition": "def f():"}`
	for text, want := range map[string]string{
		good + "\n" + good:                                                     `t.json:2: field "task_id" repeats`,
		`{"task_id": "x", "task_definition": "d"}`:                             `t.json:1: field "task_id" must be a whole number`,
		`{"task_id": 1, "task_definition": "d"}`:                               `field "function_definition" is missing`,
		`{"task_id": 1, "task_definition": "d", "function_definition": "f"}`:   `must be a line such as`,
		`{"task_id": 1, "text": "d", "code": "def f(): 1", "test_list": [1]}`:  `field "test_list" must be a list of strings`,
		`{"task_id": 1, "text": "d", "code": "x = 1", "test_list": ["f()"]}`:   `calls no function`,
		`{"task_id": 1, "text": null, "code": "x", "test_setup_code": ""}`:     `field "text" is missing`,
		`{"task_id": 1, "code": "x", "test_imports": []}`:                      `field "prompt" is missing`,
		`{"instance_id": "a__b-1", "problem_statement": "another benchmark."}`: `field "task_id" is missing`,
	} {
		path := filepath.Join(t.TempDir(), "t.json")
		_, err := mbpp.Load(context.Background(), path, mbpp.Options{})
		if !errors.Is(err, os.ErrNotExist) {
			t.Fatalf("a missing file: %v", err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := mbpp.Load(context.Background(), path, mbpp.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// runTests calls run_tests with asserts of the agent's own, on a task with that reference.
func runTests(t *testing.T, reference string, asserts ...string) string {
	t.Helper()
	task, _ := json.Marshal(row{"task_id": 1, "text": "d", "code": reference, "test_list": []string{"assert f('hidden')"}})
	p, err := load(t, save(t, string(task)), options(t)).Prepare(t.Context(), bench.Setup{TaskID: "1"})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close() //nolint:errcheck // the test has its result by then
	args, _ := json.Marshal(row{"code": "def f(x): return x", "test_list": asserts})
	got, err := p.Tools[0].Call(t.Context(), agent.ToolCall{Args: args})
	if err != nil {
		t.Fatal(err)
	}
	return got.Value.String()
}

// An agent's own asserts run beside the judge, and can read all that it was given.
func TestOwnAssertsCannotReadTheReference(t *testing.T) {
	got := runTests(t, "from math import ceil\ndef f(x): return 'secret'", "assert f(1) == ceil(0.5)", "print(sys._getframe(2).f_locals['job'])")
	if !strings.Contains(got, "2 of 2") || strings.Contains(got, "secret") || strings.Contains(got, "hidden") {
		t.Error(got)
	}
}

func TestOwnAssertsGetTheImportsHoweverTheyAreWritten(t *testing.T) {
	for _, imports := range []string{
		"from  math  import floor, ceil as up # a comment\r",
		"from math import floor, \\\n    ceil as up; x = 1",
		"from math import (\n    floor,  # down (or not)\n    ceil as up,\n)",
		"'''We\nimport what is needed.\n'''\nfrom os import  *\nfrom math import ceil as up",
	} {
		if got := runTests(t, imports+"\ndef f(x): return 1", "assert f(1) == up(0.5)"); !strings.Contains(got, "1 of 1") {
			t.Errorf("%q: %s", imports, got)
		}
	}
}

func TestReportsBeyondTheTestsAreDropped(t *testing.T) {
	const extra = "r = sys._getframe(2).f_locals['report']\nfor _ in range(3): r('extra', 0)"
	if got := runTests(t, "def f(x): return 1", extra); !strings.Contains(got, "0 of 1") || strings.Count(got, "failed: extra") != 1 {
		t.Error(got)
	}
}

func TestASuiteCanBeTheKeyOfAMap(t *testing.T) {
	suite := load(t, taskFile, mbpp.Options{})
	if !map[bench.Suite]bool{suite: true}[suite] {
		t.Error("the suite is not equal to itself")
	}
}
