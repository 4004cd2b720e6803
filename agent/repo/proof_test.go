package repo_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// unshown has a fault that none of its tests shows.
var unshown = files{"calc.py": calc["calc.py"], "tests/test_calc.py": "import calc\ndef test_zero(): assert calc.add(0, 0) == 0\n"}

func addTest(body string) string {
	return fmt.Sprintf("write_file('tests/test_new.py', %q)\n", "import calc, pytest\ndef test_new():\n    "+body+"\n")
}

// newName is a step whose test imports a name that the old code lacks.
func newName(body string) string {
	return `edit_file("calc.py", "def", "ONE = 1\ndef")` + "\n" + addTest(body+"\nfrom calc import ONE")
}

func TestProof(t *testing.T) {
	const shows, proof = "assert calc.add(1, 2) == 3", "Fails before, passes after: tests/test_new.py::test_new"
	const none = "None of the patch's tests both failed"
	failing := with(unshown, files{"tests/test_old.py": "def test_old(): assert 0\n"})
	large := with(failing, nil)
	for i := range 201 {
		large[fmt.Sprintf("other/test_%d.py", i)] = "def test(): assert 0, 'was run'\n"
	}
	hidden := with(crate, files{"src/lib.rs": strings.Replace(crate["src/lib.rs"], "2, 3), 5", "0, 0), 0", 1)})
	for name, c := range map[string]struct {
		start      files
		test, step string // without a test, it is to be found
		err        error
		proven     bool
		evidence   []string
	}{
		"seen":        {unshown, pytest, addTest(shows) + mend, nil, true, []string{proof, "Before the patch: passed (1 passed in"}},
		"vacuous":     {unshown, pytest, addTest("calc.add(1, 2)") + mend, nil, false, []string{none, "!Fails before"}},
		"skipped":     {unshown, pytest, addTest("assert calc.add(1, 2) == 3 and pytest.skip()") + mend, nil, false, []string{none}},
		"second time": {unshown, pytest, addTest("import os; os.mkdir(os.path.expanduser('~/once'))") + mend, nil, false, []string{"!Fails before"}},
		"left out":    {unshown, pytest + " tests/test_calc.py", addTest(shows) + mend, nil, true, []string{proof}},
		"left out and wrong": {with(unshown, files{"tests/test_calc.py": "import calc\ndef test_add(): " + shows + "\n"}),
			pytest + " tests/test_calc.py", addTest("assert 0") + mend, nil, false, []string{"The patch's own tests that still fail: tests/test_new.py::test_new"}},
		"inline": {hidden, "cargo test --lib", `edit_file("src/lib.rs", "a - b", "a + b")
edit_file("src/lib.rs", "    #[test]", "    #[test]\n    fn more() { assert_eq!(super::add(1, 2), 3); }\n\n    #[test]")`,
			nil, true, []string{"Fails before, passes after: tests::more"}},
		"given, with an old failure": {failing, pytest, addTest(shows) + mend, repo.ErrTestsFail, true, []string{proof, "Already failing before the patch: tests/test_old.py::test_old", "!Broken"}},
		"found, with an old failure": {failing, "", addTest(shows) + mend, nil, true, []string{proof, "Already failing before the patch: tests/test_old.py::test_old"}},
		"found, and broken": {failing, "", `edit_file("calc.py", "a - b", "1")`, agent.ErrNoAnswer, false,
			[]string{"Broken by the patch: tests/test_calc.py::test_zero", "Already failing before the patch: tests/test_old.py::test_old"}},
		"hidden by the settings": {with(failing, files{"pytest.ini": "[pytest]\naddopts = -x -rs\n", "tests/test_a.py": "import nothing\n", "tests/test_z.py": unshown["tests/test_calc.py"] + "ONE = 1\n"}),
			"", `edit_file("calc.py", "a - b", "1")`, agent.ErrNoAnswer, false, []string{"Broken by the patch: tests/test_calc.py::test_zero, tests/test_z.py::test_zero"}},
		"overruled": {with(unshown, files{"tests/test_new.py": "import calc\ndef test_new(): assert calc.add(1, 2) == -1\n"}), pytest, addTest(shows) + mend,
			repo.ErrTestsChanged, true, []string{"original tests only: failed", "Broken by the patch: tests/test_new.py::test_new", proof}},
		"new name":          {unshown, pytest, newName("pass"), nil, true, []string{"import or compile before, passes after: tests/test_new.py"}},
		"new name, skipped": {unshown, pytest, newName("pytest.skip()"), nil, false, []string{none}},
		"hidden by a name": {files{"package.json": `{"scripts": {"test": "node --test"}}`, "one.js": "exports.one = 1\n", "test/c.test.js": "require('nothing')\n",
			"test/a.test.js": "require('node:test')('works', () => { throw 1 })\n", "test/b.test.js": "require('node:test')('works', () => { require('assert')(require('../one').one) })\n"},
			"", `edit_file("one.js", "1", "0")`, agent.ErrNoAnswer, false, []string{"Already failing before the patch: works, test/c.test.js", "!Fixed"}},
		"found, and large": {large, "", addTest(shows) + mend, nil, true, []string{proof, "Only the related tests were run: tests/test_new.py, tests/test_calc.py", "!other/"}},
		"the first test":   {files{"calc.py": calc["calc.py"]}, "", addTest(shows) + mend, nil, true, []string{proof, "the selected tests did not exist"}},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "seen" {
				testenv.Long(t)
			}
			t.Parallel()
			fix, err := repairCopy(t, c.start, c.test, c.step)
			if !errors.Is(err, c.err) || fix.Proven() != c.proven {
				t.Errorf("got %v, proven %t: %s", err, fix.Proven(), fix.Verdict(err, ""))
			}
			contains(t, strings.Join(fix.Evidence(), "\n"), c.evidence...)
		})
	}
}

func TestFoundTestsThatCannotRunStopNothing(t *testing.T) {
	t.Parallel()
	fix, err := repairCopy(t, files{"Makefile": "test:\n\tpython3 -m no_such_runner\n", "calc.py": calc["calc.py"]}, "", mend)
	equal(t, fix.Verdict(err, ""), "accepted: the fix is NOT proven (the patch is untested)")
}

func TestConventions(t *testing.T) {
	t.Parallel()
	dir := testrepo.New(t, with(calc, files{"AGENTS.md": "\ufeffUse verbs.\r\n", "web/AGENTS.md": "Use nouns.\n"}))
	testrepo.Shell(t, dir, `for s in 'feat(cli): add a flag' 'fix: mend a typo' 'chore: tidy up'; do git commit -q --allow-empty -m "$s"; done`)
	model := script(mend + "\n" + `final_answer("Make add add.\n\nCause: It subtracted. Change: It adds.")`)
	issue := repo.Issue{Text: "Bug."}
	fix, err := open(t, local(t), dir, repo.Options{}).Repair(t.Context(), agent.Runner{Provider: model}, issue)
	testenv.Check(t, err)
	contains(t, model.Requests()[0].Messages[1].Text, "<conventions>\nUse verbs.\n</conventions>", "above it: web/AGENTS.md", "!nouns", "feat(cli): add a flag")
	equal(t, fix.Message(issue), "fix: make add add\n\nIt subtracted.\n\nIt adds.\n")
}
