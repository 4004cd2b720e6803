package repo_test

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestTargetKeepsTheCommandsSetUp(t *testing.T) {
	t.Parallel()
	w := open(t, local(t), testrepo.New(t, files{
		"tests/a/test_b.py": "class C:\n    def test_d(self): pass\n", "tests/runtests.py": "", "src/m.py": "", "tests/it's $x.py": "",
		"go.mod": "", "p/p_test.go": "func TestP(", "tests/big.rs": "", "src/test/ATest.java": "void adds()",
		"web/package.json": `{"scripts": {"pretest": "tsc", "test": "npm run unit", "unit": "TZ=UTC jest --ci src"}}`, "web/src/a.test.ts": "",
	}), repo.Options{})
	for _, c := range [][3]string{
		{"pytest -q tests -k 'a or b' --cov src -m slow", "tests/a/test_b.py::C", "pytest -q --cov src -m slow tests/a/test_b.py::C"},
		{". v/bin/activate; A=1 uv run pytest 2>&1 | tail && ruff .", "test_d", ". v/bin/activate && A=1 uv run pytest 2>&1 tests/a/test_b.py -k test_d"},
		{"pytest", "/testbed/tests/a -k 'x or y'", "pytest tests/a -k 'x or y'"},
		{"pytest", "tests/it's $x.py", `pytest 'tests/it'"'"'s $x.py'`},
		{"pytest", "; rm -r src", "error: use a shell command"},
		{"pytest", "tests/test_b.py", "error: Did you mean: tests/a/test_b.py"},
		{"cd './tests' || exit 126; python3 -m pytest", "a/test_b.py", "cd './tests' && python3 -m pytest a/test_b.py"},
		{"python3 -m unittest discover -s tests -v", "test_d (a.test_b.C)", `PYTHONPATH=tests:"$PYTHONPATH" python3 -m unittest -v tests.a.test_b.C.test_d`},
		{"python3 -m unittest", "tests/a", "python3 -m unittest discover -s tests/a"},
		{"python tests/runtests.py --parallel 1 --noinput a", "test_d (a.test_b.C.test_d)", "python tests/runtests.py --parallel 1 --noinput a.test_b.C.test_d"},
		{"python bin/test -C", "tests/a/test_b.py:test_d", "python bin/test -C tests/a/test_b.py -k test_d"},
		{"go generate && go vet ./... && go test -race ./...", "TestP (example.com/p)", "go generate && go test -race -v -run '^TestP$' ./p"},
		{"go test -count 1 ./...", "./p/...", "go test -count 1 -v ./p/..."},
		{"cargo test -- --nocapture", "tests/big.rs", "cargo test --test=big -- --nocapture"},
		{"cd web && npm test", "web/src/a.test.ts", "npm run pretest && TZ=UTC jest --ci src/a.test.ts"},
		{"npx jest web", "cart › adds (one)", `npx jest web -t 'cart adds \(one\)'`},
		{"npx vitest", "web/src/a.test.ts > cart > adds 1+1", `npx vitest --run -t 'adds 1\+1' web/src/a.test.ts`},
		{"./mvnw -q test", "ATest.adds", "./mvnw -q test '-Dtest=ATest#adds' -Dsurefire.failIfNoSpecifiedTests=false"},
		{"make check", "p/p_test.go", "go test -v ./p"},
		{"pytest; go test ./...", "tests/a p", "failed=0; (pytest tests/a) || failed=1; (go test -v ./p/...) || failed=1; exit $failed"},
		{"make check", "go.mod", "error: the runner of these tests is not known"},
	} {
		got, err := w.Narrow(t.Context(), c[0], c[1])
		if want, refused := strings.CutPrefix(c[2], "error: "); refused && err != nil {
			contains(t, err.Error(), want)
		} else if !strings.HasSuffix(got, want) {
			t.Errorf("%s, for %s:\ngot  %s, %v\nwant %s", c[0], c[1], got, err, c[2])
		}
	}
}

func TestRunTestsSaysWhatChanged(t *testing.T) {
	t.Parallel()
	options := testedBy("python -m pytest")
	options.Config.Python = testenv.Python(t)
	work, _ := openCopy(t, local(t), testrepo.New(t, files{
		"calc.py": calc["calc.py"] + "ONE = 1\n",
		"test_calc.py": "import calc, warnings\ndef test_add(): assert calc.add(2, 3) == 5\ndef test_one(): assert calc.ONE == 1\n" +
			"def test_old(): raise OSError('no data' + 'base')\ndef test_loud(): warnings.warn('deprecated')\n",
		"test_slow.py": "def test_slow(): assert 0, 'was run'\n",
	}), options)
	w := &fixture{Repo: work.Repo, t: t, box: work.Sandbox}
	w.call("write_file", "calc.py", "def add(a, b):\n    return a + b\nONE = 2\n")
	report := w.call("run_tests", "test_calc.py")
	contains(t, report, "The tests failed (exit code 1).\nFAILED (new) test_calc.py::test_one\nFAILED (as at the start) test_calc.py::test_old\n"+
		"Failed at the start, and no longer: test_calc.py::test_add\n", "assert 2 == 1", "2 failed, 2 passed",
		"!was run", "!raise OSError", "!deprecated", "!rootdir", "!100%")
	contains(t, w.call("run_tests", "test_add"), "The tests passed", "1 passed, 3 deselected")
}
