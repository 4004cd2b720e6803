package swebench_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

const stockID = "acme__stock-1"

// A stock is a clone of the small repository in testdata. It also holds the
// commit that fixes its bug, on a branch, under a tag and in the reflog.
type stock struct {
	dir, base, future string
	fix, tests        string
}

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func newStock(t testing.TB) stock {
	t.Helper()
	s := stock{dir: filepath.Join(t.TempDir(), "stock")}
	s.fix, s.tests = string(must(os.ReadFile("testdata/fix.patch"))), string(must(os.ReadFile("testdata/tests.patch")))
	if err := os.CopyFS(s.dir, os.DirFS("testdata/stock")); err != nil {
		t.Fatal(err)
	}
	commit := func(message string) string {
		git(t, s.dir, "add", "-A")
		git(t, s.dir, "commit", "-qm", message)
		return git(t, s.dir, "rev-parse", "HEAD")
	}
	git(t, s.dir, "init", "-q", "-b", "main")
	s.base = commit("Keep stock")
	git(t, s.dir, "apply", must(filepath.Abs("testdata/fix.patch")), must(filepath.Abs("testdata/tests.patch")))
	s.future = commit("Round up")
	git(t, s.dir, "tag", "-am", "Release", "v2")
	git(t, s.dir, "branch", "later")
	git(t, s.dir, "reset", "-q", "--hard", s.base)
	git(t, s.dir, "gc", "-q")
	return s
}

// classic returns the task as a classic row. The repository is tested as
// Django is, which takes nothing but the standard library.
func (s stock) classic() row {
	return row{
		"instance_id": stockID, "repo": "django/django", "version": "4.2", "base_commit": s.base,
		"problem_statement": "13 units need 3 boxes of 6, not 2.", "hints_text": "Use ceiling division.",
		"patch": s.fix, "test_patch": s.tests,
		"FAIL_TO_PASS": `["A remainder takes a box.", "One unit takes a box."]`,
		"PASS_TO_PASS": `["Full boxes are counted.", "Prices add up."]`,
	}
}

func (s stock) evalScript() string {
	return fmt.Sprintf(`#!/bin/bash
set -uxo pipefail
source /opt/miniconda3/bin/activate
conda activate testbed
cd /testbed
git checkout %[1]s tests/test_orders.py
git apply -v - <<'EOF_1'
%[2]s
EOF_1
: '>>>>> Start Test Output'
./tests/runtests.py test_orders test_hidden
: '>>>>> End Test Output'
git checkout %[1]s tests/test_orders.py
`, s.base, s.tests)
}

func (s stock) v5() row {
	return s.classic().with(row{"repo": "acme/stock", "eval_script": s.evalScript(), "log_parser": "parse_log_django", "eval_type": "pass_and_fail"})
}

func (s stock) task() row {
	return row{
		"instance_id": stockID, "repo": "django/django", "docker_image": "replaced", "eval_script": s.evalScript(),
		"problem_statement": "13 units need 3 boxes of 6, not 2.", "hints_text": "Use ceiling division.",
	}
}

func load(t testing.TB, options swebench.Options, rows ...row) *swebench.Suite {
	t.Helper()
	suite, err := swebench.Load(context.Background(), writeRows(t, rows...), options)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func grade(t *testing.T, suite *swebench.Suite, id, patch string) bench.Verdict {
	t.Helper()
	v, err := suite.Grade(t.Context(), bench.Submission{TaskID: id, Solution: patch})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// expect checks a verdict against its status, kind and flags, apart by spaces.
func expect(t *testing.T, v bench.Verdict, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(fmt.Sprint(v.Status, " ", v.Kind, " ", strings.Join(v.Flags, " "))), " "); got != want {
		t.Errorf("verdict %q (%s), want %q\n%s", got, v.Reason, want, v.Log)
	}
}

// A turn is a step of a scripted model, and texts that its output must hold.
type turn struct {
	code string
	want []string
}

// play runs a scripted model on a task, and grades its patch.
func play(t *testing.T, suite *swebench.Suite, id string, turns ...turn) bench.Result {
	t.Helper()
	script := providertest.New()
	for _, turn := range turns {
		script.Say("```python\n" + turn.code + "\n```")
	}
	job := bench.Job{TaskID: id, Settings: bench.Settings{Limits: agent.Limits{Steps: len(turns)}}}
	result, err := toy.Trial{Suite: suite, Scaffold: bench.CodeAct(), Provider: script}.Run(t.Context(), job)
	if err != nil {
		t.Fatalf("%v\n%s", err, result.Verdict.Log)
	}
	if len(result.Trajectory.Steps) != len(turns) {
		t.Fatalf("%d steps, want %d: %s", len(result.Trajectory.Steps), len(turns), result.Error)
	}
	for i, step := range result.Trajectory.Steps {
		for _, want := range turns[i].want {
			if !strings.Contains(step.Observation(), want) {
				t.Errorf("%s\nlacks %q:\n%s", turns[i].code, want, step.Observation())
			}
		}
	}
	return result
}

const applyFix = `print(edit_file("stock/orders.py", "units // per_box", "(units + per_box - 1) // per_box"))`

// checkStock puts the small repository through all that a suite does, wherever
// options make it run.
func checkStock(t *testing.T, s stock, options swebench.Options) {
	t.Run("controls", func(t *testing.T) {
		suite := load(t, options, s.classic())
		expect(t, grade(t, suite, stockID, s.fix), "resolved")
		expect(t, grade(t, suite, stockID, ""), "failed empty_patch")
		expect(t, grade(t, load(t, options, s.v5()), stockID, strings.Replace(s.fix, "def total", "def stale", 1)), "resolved patch_inexact")
	})
	t.Run("data set", func(t *testing.T) {
		result := play(t, load(t, options, s.classic()), stockID,
			turn{`print(search_code("def boxes_needed"))`, []string{"stock/orders.py:1 "}},
			turn{`print(read_file("/testbed/stock/orders.py"))`, []string{"3:     return units // per_box"}},
			turn{`print(run_command("git cat-file -e ` + s.future + ` || echo no future; echo fixes: $(git log --all --reflog --oneline | grep -c Round); ` +
				`grep -rqs 'One unit [t]akes' . $TMPDIR $HOME || echo no tests"))`, []string{"no future", "fixes: 0", "no tests"}},
			turn{`print(run_tests())`, []string{"No tests ran"}},
			turn{applyFix + "\nprint(run_tests())", []string{"The tests passed", "Ran 2 tests", "tests/test_orders.py"}},
			turn{`final_answer("Round up.")`, nil},
		)
		expect(t, result.Verdict, "resolved")
		if seen := result.Trajectory.System + fmt.Sprint(result.Trajectory.Steps); strings.Contains(seen, "ceiling") || strings.Contains(seen, "test_hidden") {
			t.Errorf("the agent saw the hints or a hidden test's name:\n%s", seen)
		}
		if result.Verdict.Tests[0].Seen || strings.Count(result.Solution, "diff --git") != 1 {
			t.Errorf("tests %v, patch:\n%s", result.Verdict.Tests, result.Solution)
		}
	})
	t.Run("task file", func(t *testing.T) {
		result := play(t, load(t, options, s.task()), stockID,
			turn{`print(run_tests())`, []string{"The tests failed", "FAILED test_part_box", "FAILED test_one_unit"}},
			turn{applyFix + "\nprint(run_tests())", []string{"The tests passed", "Ran 4 tests"}},
			turn{`final_answer("Round up.")`, nil},
		)
		expect(t, result.Verdict, "resolved saw_tests")
		if !result.Verdict.Tests[0].Seen || strings.Count(result.Solution, "diff --git") != 1 {
			t.Errorf("tests %v, patch:\n%s", result.Verdict.Tests, result.Solution)
		}
	})
}
