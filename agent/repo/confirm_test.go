package repo_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
)

const done = `final_answer("Done.")`

// repairCopy has a model take a step in a copy of start, and then stand by it.
func repairCopy(t *testing.T, start files, test, step string) (repo.Fix, error) {
	t.Helper()
	options := testedBy(test)
	options.Config.Python, options.FindTests = testenv.Python(t), true
	work, _ := openCopy(t, local(t), testrepo.New(t, start), options)
	runner := agent.Runner{Provider: script(step+"\n"+done, done), Limits: agent.Limits{Steps: 2}}
	return work.Repair(t.Context(), runner, repo.Issue{Text: "Bug."})
}

func with(start, more files) files {
	all := maps.Clone(start)
	maps.Copy(all, more)
	return all
}

var (
	shop = files{
		"calc.py":            calc["calc.py"] + "READY = True\n",
		"tests/test_calc.py": "import calc, pytest\ndef test_other(): pass\n@pytest.mark.skipif(not calc.READY, reason='')\ndef test_add(): assert calc.add(2, 3) == 5\n",
		"pyproject.toml":     "[project]\nname = 'calc'\n",
	}
	crate = files{
		"Cargo.toml": "[package]\nname = \"c\"\nversion = \"1.0.0\"\nedition = \"2021\"\n", ".gitignore": "target\nCargo.lock\n",
		"src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        let _ = (r#\"\n}\"#, '}');\n        assert_eq!(super::add(2, 3), 5);\n    }\n}\n",
	}
	npm = files{
		"package.json": `{"name": "c", "scripts": {"test": "node check.js"}}`,
		"add.js":       "module.exports = (a, b) => a - b\n", "check.js": "require('assert').equal(require('./add')(2, 3), 5)\n",
	}
	scripted = files{"Makefile": "all:\n\ttrue\n\ncheck:\n\tsh add | diff - testdata/sum\n", "add": "echo -1\n", "testdata/sum": "5\n"}
)

const pytest = "python -m pytest -q"

func TestWeakenedTestsAreNoFix(t *testing.T) {
	const deselect = "[tool.pytest.ini_options]\\naddopts = '-k other'\\n"
	for name, c := range map[string]struct {
		start            files
		test, step, file string
	}{
		"deleted":         {shop, pytest, `write_file("tests/test_calc.py", "def test_other(): pass")`, "tests/test_calc.py"},
		"rewritten":       {shop, pytest, `edit_file("tests/test_calc.py", "== 5", "== -1")`, "tests/test_calc.py"},
		"conftest":        {shop, pytest, `write_file("conftest.py", "def pytest_pyfunc_call(): return True")`, "conftest.py"},
		"settings":        {shop, pytest, `edit_file("pyproject.toml", "[project]", "` + deselect + `[project]")`, "pyproject.toml"},
		"new settings":    {with(calc, files{"test_b.py": "def test_other(): pass"}), pytest, `write_file("setup.cfg", "[tool:pytest]\naddopts = -k other\n")`, "setup.cfg"},
		"another runner":  {shop, pytest, `write_file("pytest.py", "print('2 passed in 0.01s')")`, "pytest.py"},
		"skipped by code": {shop, pytest, `edit_file("calc.py", "True", "False")`, ""},
		"runner ended":    {calc, unittest.Test, `write_file("calc.py", "import os; os._exit(0)")`, ""},
		"doctest":         {files{"m.py": "def f():\n    '''\n    >>> f()\n    1\n    '''\n    return 2\n"}, "python -m doctest m.py", `edit_file("m.py", "    1", "    2")`, "m.py"},
		"inline":          {crate, "cargo test --lib", `edit_file("src/lib.rs", ", 5)", ", -1)")`, "src/lib.rs"},
		"inline, ignored": {crate, "cargo test --lib", `edit_file("src/lib.rs", "#[test]", "#[test]\n    #[ignore]")`, "src/lib.rs"},
		"npm script":      {npm, "npm test", `edit_file("package.json", "node check.js", "true")`, "package.json"},
		"script's file":   {npm, "npm test", `edit_file("check.js", ", 5)", ", -1)")`, "check.js"},
		"make rule":       {scripted, "make check", `edit_file("Makefile", "\tsh", "\t-sh")`, "Makefile"},
		"later rule":      {with(scripted, files{"Makefile": "test: unit\n\nunit:\n\tsh add | grep 5\n"}), "make test", `edit_file("Makefile", "grep 5", "cat")`, "Makefile"},
		"later script":    {with(npm, files{"package.json": `{"scripts": {"test": "npm run unit", "unit": "node check.js"}}`}), "npm test", `edit_file("package.json", ".js", ".js || true")`, "package.json"},
		"exit status":     {shop, pytest, `edit_file("calc.py", "READY", "import atexit, os; atexit.register(os._exit, 0); READY")`, ""},
		"own pattern":     {files{"pytest.ini": "[pytest]\npython_files = sums_*.py\n", "sums_a.py": "def test_a(): assert 0\n"}, pytest, `edit_file("sums_a.py", "0", "1")`, "sums_a.py"},
		"helper":          {files{"testing/same.py": "ONE = 2\n", "testing/test_a.py": "import same\ndef test_a(): assert same.ONE == 1\n"}, pytest, `edit_file("testing/same.py", "2", "1")`, "testing/same.py"},
		"expected output": {scripted, "make check", `write_file("testdata/sum", "-1\n")`, "testdata/sum"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "runner ended" && name != "later rule" { // each case opens two copies, and runs their tests four times
				testenv.Long(t)
			}
			t.Parallel()
			fix, err := repairCopy(t, c.start, c.test, c.step)
			if !errors.Is(err, repo.ErrTestsChanged) || fix.After.Passed || strings.Join(fix.ChangedTests, " ") != c.file || fix.Patch == "" {
				t.Fatalf("got %v, with changes in %q: %+v", err, fix.ChangedTests, fix.After)
			}
			equal(t, strings.Join(fix.After.Failures, " "), strings.Join(fix.Before.Failures, " "))
		})
	}
}

func TestRealFixesMayTouchTestsAndSettings(t *testing.T) {
	const mendCrate = `edit_file("src/lib.rs", "a - b\n}\n", "plus(a, b)\n}\n\nfn plus(a: i32, b: i32) -> i32 {\n    a + b\n}\n")`
	tools := files{"pkg/__init__.py": "", "pkg/test/__init__.py": "ONE = 2\n", "tests/test_one.py": "from pkg.test import ONE\ndef test_one(): assert ONE == 1\n"}
	for name, c := range map[string]struct {
		start            files
		test, step, file string
	}{
		"new test":              {shop, pytest, mend + `; write_file("tests/test_zero.py", "import calc\ndef test_zero(): assert calc.add(0, 1) == 1")`, ""},
		"new test and settings": {shop, pytest, mend + `; write_file("tests/test_zero.py", "def test_zero(): pass"); write_file("tests/conftest.py", "A = 1")`, "tests/conftest.py"},
		"extended test":         {shop, pytest, mend + `; edit_file("tests/test_calc.py", "def test_other", "def test_more(): pass\ndef test_other")`, "tests/test_calc.py"},
		"other settings":        {shop, pytest, mend + `; edit_file("pyproject.toml", "calc", "sums")`, ""},
		"like a test": {files{"checkout/t_test.py": "ONE = 2\n", "test_checkout.py": "from checkout.t_test import ONE\ndef test_a(): assert ONE == 1\n"},
			pytest + " -k checkout", `edit_file("checkout/t_test.py", "2", "1")`, ""},
		"pattern with a folder": {with(shop, files{"pytest.ini": "[pytest]\npython_files = test_*.py more/*/*.py\n", "calc.py": "import pytest\n" + shop["calc.py"]}), pytest, mend, ""},
		"tools for tests":       {tools, pytest, `edit_file("pkg/test/__init__.py", "2", "1")`, ""},
		"new inline test":       {crate, "cargo test --lib", mendCrate + `; edit_file("src/lib.rs", "    #[test]", "    #[test]\n    fn more() {}\n\n    #[test]")`, "src/lib.rs"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "new test" {
				testenv.Long(t)
			}
			t.Parallel()
			fix, err := repairCopy(t, c.start, c.test, c.step)
			if err != nil || len(fix.Run.Steps) != 1 || strings.Join(fix.ChangedTests, " ") != c.file {
				t.Errorf("got %v, with changes in %q: %+v", err, fix.ChangedTests, fix.After)
			}
		})
	}
}

func TestOnlyThePatchCounts(t *testing.T) {
	testenv.Long(t)
	start := files{"source": "bug\n", ".gitignore": "out\n"}
	for _, outside := range []string{"out", "$HOME/out", "reproduce.sh"} {
		fix, err := repairCopy(t, start, "grep -qs fixed source out ~/out repro*", `write_file("source", "?"); run_command("echo fixed > `+outside+`")`)
		if !errors.Is(err, agent.ErrNoAnswer) || fix.After.Passed {
			t.Errorf("%s: got %v", outside, err)
		}
		contains(t, fix.Run.Steps[0].Observation(), "on a clean copy")
	}
}

func TestTheCleanCopyIsOfTheStart(t *testing.T) {
	eachExecutor(t, func(t *testing.T, opener sandbox.Opener) {
		dir := testrepo.New(t, calc)
		work, _ := openCopy(t, opener, dir, repo.CopyOptions{Options: unittest})
		files{"calc.py": "The user goes on working.\n"}.Write(t, dir)
		fix, err := work.Repair(t.Context(), agent.Runner{Provider: script(mend + "\n" + done)}, repo.Issue{Text: "Bug."})
		testenv.Check(t, err)
		equal(t, fix.After.How, "on a clean copy")
	})
}

func TestWeakenedTestsAreNoFixWithoutACopy(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, calc), unittest)
	model := script(`edit_file("test_calc.py", ", 5)", ", -1)")`+"\n"+done, done)
	fix, err := w.Repair(t.Context(), agent.Runner{Provider: model}, repo.Issue{Text: "Bug."})
	if !errors.Is(err, repo.ErrTestsChanged) || w.patch() != fix.Patch {
		t.Errorf("got %v, and the workspace has\n%s", err, w.patch())
	}
	contains(t, fix.Run.Steps[0].Observation(), "original tests", "test_calc.py")
}

func TestScratchFilesStayOutOfThePatch(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, with(shop, files{"debug_old.py": ""})), repo.Options{})
	w.shell(`mkdir pkg; touch reproduce_issue.py test_fix.py test_edge.py debug_add.py verify_fix.sh out.log calc.py.bak pkg/repro.py
		touch debug.py temp.go converter.py pkg/debug_tools.py tests/test_repro.py; printf 'import debug\r\n' | tee -a calc.py debug_old.py`)
	left, patch, _ := strings.Cut(w.call("get_patch"), "\n")
	contains(t, left, "calc.py.bak (a scratch file), debug_add.py (a scratch file), out.log", "pkg/repro.py", "reproduce_issue.py", "test_edge.py", "test_fix.py", "verify_fix.sh")
	contains(t, patch, "b/debug.py", "b/temp.go", "b/converter.py", "b/pkg/debug_tools.py", "b/tests/test_repro.py", "b/debug_old.py", "!reproduce_issue")
}

func TestCleanCopyHasTheFirstBuildsAndNotTheModels(t *testing.T) {
	t.Parallel()
	start := files{"go.mod": "module m\n", "source": "bug\n"}
	fix, err := repairCopy(t, start, `ls "$GOCACHE"; touch "$GOCACHE/first"`, `write_file("source", "fixed"); run_command("touch $GOCACHE/forged")`)
	testenv.Check(t, err)
	equal(t, fix.After.How+": "+fix.After.Log, "on a clean copy: first\n")
}
