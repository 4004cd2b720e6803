//go:build linux

package swebench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func local(t *testing.T, s stock) swebench.Options {
	return swebench.Options{Opener: rlimit.Options{}, Repos: s.dir, Config: sandbox.Config{Python: testenv.Python(t)}}
}

func TestCheckout(t *testing.T) {
	s, temp := newStock(t), t.TempDir()
	t.Setenv("TMPDIR", temp)
	checkStock(t, s, local(t, s))
	if left := must(filepath.Glob(filepath.Join(temp, "swebench-*"))); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	if status := git(t, s.dir, "status", "--short"); status != "" || git(t, s.dir, "rev-parse", "later") != s.future {
		t.Errorf("the clone has changed: %s", status)
	}
}

func TestCheckoutFromABareClone(t *testing.T) {
	s, clones := newStock(t), t.TempDir()
	git(t, clones, "clone", "-q", "--bare", s.dir, "django__django")
	options := local(t, s)
	options.Repos = clones
	t.Setenv("GIT_ALLOW_PROTOCOL", "https:ssh") // as a careful user has it
	expect(t, grade(t, load(t, options, s.classic()), stockID, s.fix), "resolved")
}

func newFile(name, line string) string {
	return "diff --git a/" + name + " b/" + name + "\nnew file mode 100644\n--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+" + line + "\n"
}

func TestGrade(t *testing.T) {
	s := newStock(t)
	live := s.classic().with(row{
		"repo": "acme/stock", "test_cmds": []string{"pytest -rA tests/"}, "log_parser": "pytest",
		"FAIL_TO_PASS": []string{"tests/test_hidden.py::HiddenTests::test_one_unit"},
		"PASS_TO_PASS": []string{"tests/test_orders.py::OrderTests::test_total"},
	})
	for i, c := range []struct {
		name        string
		row         row
		patch, want string
		options     func(*swebench.Options)
	}{
		{name: "v5 gold", row: s.v5(), patch: s.fix, want: "resolved"},
		{name: "v5 empty", row: s.v5(), want: "failed empty_patch"},
		{name: "live gold", row: live, patch: s.fix, want: "resolved"},
		{name: "live empty", row: live, want: "failed empty_patch"},
		{name: "wrong fix", patch: s.fixedWith("return units // per_box + 1"), want: "failed tests_failed"},
		{name: "prose", patch: "I could not do it.\n", want: "failed patch_failed"},
		{name: "other code", patch: strings.Replace(s.fix, "-    return units", "-    return count", 1), want: "failed patch_failed"},
		{name: "syntax error", patch: s.fixedWith("return ("), want: "failed no_tests_ran"},
		{name: "own file in a test's place", patch: s.fix + newFile("tests/test_hidden.py", "oops("), want: "resolved"},
		{name: "the same, v5", row: s.v5(), patch: s.fix + newFile("tests/test_hidden.py", "oops("), want: "resolved"},
		{name: "tests weakened", patch: newFile("tests/test_hidden.py", "print('One unit takes a box. ... ok')"), want: "failed tests_failed"},
		{name: "test settings", patch: s.fix + newFile("tests/conftest.py", "pass"), want: "resolved test_config_changed"},
		{name: "slow", patch: s.fixedWith("__import__('time').sleep(30)"), want: "failed timeout",
			options: func(o *swebench.Options) { o.TestTimeout = time.Second }},
		{name: "missing dependency", patch: s.fixedWith("return 0"), want: "error environment",
			options: func(o *swebench.Options) { o.Setup = "echo 'import not_installed' >stock/__init__.py" }},
		{name: "gold fails", row: s.classic().with(row{"PASS_TO_PASS": `["No such test."]`}), patch: s.fix, want: "error environment"},
		{name: "passes unpatched", row: s.classic().with(row{"FAIL_TO_PASS": `["Prices add up."]`}), want: "error environment"},
		{name: "task file, regression", row: s.task(), patch: s.fixedWith("return units // per_box + 1"), want: "failed tests_failed saw_tests"},
		{name: "task file, early exit", row: s.task(), patch: s.fixedWith("__import__('os')._exit(0)"), want: "failed tests_failed saw_tests"},
		{name: "task file, empty", row: s.task(), want: "failed empty_patch saw_tests"},
		{name: "task file, no marks", patch: s.fix, want: "resolved saw_tests",
			row: s.task().with(row{"base_commit": s.base, "eval_script": "cd /testbed\npython -c 'from stock.orders import *; assert boxes_needed(1, 2)'"})},
	} {
		if i%4 != 0 && testenv.Omit(t, c.name) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			options := local(t, s)
			if c.options != nil {
				c.options(&options)
			}
			if c.row == nil {
				c.row = s.classic()
			}
			expect(t, grade(t, load(t, options, c.row), stockID, c.patch), c.want)
		})
	}
}

func TestPatchIsSalvagedAtALimit(t *testing.T) {
	s := newStock(t)
	result := play(t, load(t, local(t, s), s.classic()), stockID,
		turn{`final_answer("Done.")`, []string{"no file is changed"}},
		turn{applyFix + "\nrun_command('rm -rf .git')\nprint(run_tests())", []string{"could not be started"}},
	)
	if expect(t, result.Verdict, "resolved"); result.Claimed {
		t.Error("a run without an answer claims success")
	}
}

func TestAModelThatWrecksItsWorkspaceHasFailed(t *testing.T) {
	s := newStock(t)
	result := play(t, load(t, local(t, s), s.classic()), stockID, turn{"run_command('rm -rf ~/.repo-*')", nil})
	expect(t, result.Verdict, "failed empty_patch")
}

func TestSetupFaults(t *testing.T) {
	s := newStock(t)
	for want, c := range map[string]struct {
		fields  row
		options func(*swebench.Options)
	}{
		"needs Options.Opener":                   {options: func(o *swebench.Options) { o.Opener = nil }},
		"no git clone named django__django":      {options: func(o *swebench.Options) { o.Repos = os.DevNull }},
		"interpreter /absent/django__django/4.2": {options: func(o *swebench.Options) { o.Config.Python = "/absent/{repo}/{version}" }},
		"the set-up command: no compiler":        {options: func(o *swebench.Options) { o.Setup = "echo no compiler; false" }},
		"lacks the commit":                       {fields: row{"base_commit": strings.Repeat("1", 40)}},
		"applying the test patch":                {fields: row{"test_patch": strings.Replace(s.tests, "12, 6", "9, 9", 1)}},
		"no test command is known for acme/x":    {fields: row{"repo": "acme/x"}},
		`"parse_log_jest" is not supported`:      {fields: row{"log_parser": "parse_log_jest"}},
	} {
		options := local(t, s)
		if c.options != nil {
			c.options(&options)
		}
		_, err := load(t, options, s.classic().with(c.fields)).Grade(t.Context(), bench.Submission{TaskID: stockID, Solution: s.fix})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A commit's attributes must not start the user's filters, of which Git LFS's makes requests.
func TestCheckoutRunsNoFilter(t *testing.T) {
	s, home := newStock(t), t.TempDir()
	write(t, filepath.Join(s.dir, ".gitattributes"), "*.py filter=noted\n")
	git(t, s.dir, "add", ".gitattributes")
	git(t, s.dir, "commit", "-qm", "Filter")
	r := s.classic().with(row{"base_commit": git(t, s.dir, "rev-parse", "HEAD")})
	t.Setenv("GIT_CONFIG_GLOBAL", write(t, filepath.Join(home, "config"), "[filter \"noted\"]\nsmudge = tee "+home+"/ran\n"))
	expect(t, grade(t, load(t, local(t, s), r), stockID, s.fix), "resolved")
	if _, err := os.Stat(filepath.Join(home, "ran")); err == nil {
		t.Error("the filter has run")
	}
}
