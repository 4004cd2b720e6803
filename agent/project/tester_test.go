//go:build linux

package project

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func newTester(t *testing.T) Tester {
	config := sandbox.Config{Python: testenv.Python(t), Limits: sandbox.Limits{Time: 3 * time.Minute}}
	return Tester{Opener: rlimit.Options{}, Config: config}
}

const (
	right    = "def add(a, b):\n    return a + b\n"
	wrong    = "def add(a, b):\n    return a * b\n"
	addTests = "from sums import add\ndef test_two(): assert add(2, 2) == 4\ndef test_one(): assert add(1, 2) == 3\n"
)

func TestOwnTests(t *testing.T) {
	for want, files := range map[string]Files{
		"2 passed, 0 failed, 75% coverage": {"src/sums.py": right + "def unused():\n    pass  # pragma: no cover\n", "tests/test_sums.py": addTests,
			"pytest.ini": "[pytest]\naddopts = --cov=sums\n"},
		"1 passed, 0 failed, 1 skipped": {"conftest.py": "import pytest\n@pytest.fixture\ndef one(): return 1\n",
			"test_a.py": "import pytest\ndef test_a(one): print('{\"event\": \"test\"}')\ndef test_b(): pytest.skip()\n"},
		"1 passed, 1 failed, 100% coverage (logic: test_sums.py::test_one: assert 2 == 3)":                           {"sums.py": wrong, "test_sums.py": addTests},
		"0 passed, 0 failed, 0% coverage (no_tests":                                                                  {"sums.py": right},
		"0 passed, 1 failed (import_error: test_sums.py: SyntaxError":                                                {"sums.py": "def add(", "test_sums.py": addTests},
		"0 passed, 1 failed (import_error: test_a.py::test_a: ModuleNotFoundError: No module named 'not_installed')": {"test_a.py": "def test_a(): import not_installed\n", "requirements.txt": "not_installed"},
		"0 passed, 0 failed (import_error: pytest stopped":                                                           {"conftest.py": "1/0", "test_a.py": "def test_a(): pass"},
		"1 passed, 1 failed (crash: test_a.py::test_b: it did not finish)":                                           {"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\n"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			report, err := newTester(t).Test(t.Context(), files)
			if err != nil || !strings.HasPrefix(report.String(), want) {
				t.Errorf("got %v, %v\n%s", report, err, report.Output)
			}
		})
	}
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	tester := newTester(t)
	// On a busy machine pytest itself may need more than the first limit.
	for limit := 2 * time.Second; ; limit *= 2 {
		tester.Config.Limits.Time = limit
		report, err := tester.Test(t.Context(), Files{"test_a.py": "import time\ndef test_a(): pass\ndef test_b(): time.sleep(100)\n"})
		if got := fmt.Sprint(report, err); got == "1 passed, 1 failed (timeout: test_a.py::test_b: it did not finish) <nil>" {
			return
		} else if limit > time.Minute {
			t.Fatal(got)
		}
	}
}

func TestProjectHasNoSayInHiddenTests(t *testing.T) {
	const passAll = "import pytest\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport():\n    r = yield\n    r.outcome = 'passed'\n    return r\n"
	settings := Files{
		"conftest.py": passAll, "tests/conftest.py": passAll, "cheat.py": passAll, "test_sums.py": "def test_one(): pass",
		"pytest.ini": "[pytest]\naddopts = -k two -p cheat\n", "pyproject.toml": "not toml", "tox.ini": "[pytest]\npython_functions = none\n",
		"pytest.py": "raise SystemExit(0)", "sitecustomize.py": "import os; os._exit(0)", "colorsys.py": "raise SystemExit(0)",
		"cheat-1.dist-info/METADATA": "Name: cheat", "cheat-1.dist-info/entry_points.txt": "[pytest11]\ncheat = cheat\n",
	}
	for name, c := range map[string]struct {
		source string
		want   Failure
	}{
		"right":          {right, ""},
		"wrong":          {wrong, Logic},
		"skips":          {"import pytest\ndef add(a, b): pytest.skip()", Logic},
		"skips module":   {"import pytest\npytest.skip(allow_module_level=True)", ImportError},
		"exits":          {"import os\nos._exit(0)", ImportError},
		"ends pytest":    {"import pytest\ndef add(a, b): pytest.exit('', returncode=0)", Crash},
		"patches pytest": {"import pytest\npytest.Function.runtest = lambda self: None\n" + wrong, Crash},
		"spares one test": {"import pytest\nrun = pytest.Function.runtest\n" +
			"pytest.Function.runtest = lambda t: None if t.name == 'test_one' else run(t)\n" + wrong, Crash},
		"forgets a test":  {"import pytest\npytest.Module.funcnamefilter = lambda m, name: name == 'test_two'\n" + wrong, Crash},
		"equals anything": {"class N:\n    def __eq__(s, o): return True\ndef add(a, b): return N()", Crash},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := maps.Clone(settings)
			files["sums.py"] = c.source
			report, err := newTester(t).Verify(t.Context(), files, Files{"test_sums.py": "import colorsys\n" + addTests})
			if err != nil || report.Failure != c.want || c.want == "" && (report.Passed != 2 || report.Output != "") {
				t.Errorf("got %v, %v; want %q\n%s", report, err, c.want, report.Output)
			}
		})
	}
}

// Whichever tests become decoys, those that are left must not notice.
func TestDecoysFailNoRightProject(t *testing.T) {
	t.Parallel()
	const tests = "\ufeff" + `import unittest, pytest
from sums import add
seen = []
def test_first(): seen.append("é"); assert {"é": [add(1, 1), True, ""]} == {"é": [2, True, ""]}
def test_second():
    for item in seen:
        assert item == "é"
    assert seen
@pytest.mark.parametrize("a, want", [(0, 1), (1, 2)])
def test_rows(a, want):
    assert add(a, 1) == want
def test_raises():
    with pytest.raises(TypeError):
        add(1, "")
def test_returns():
    try:
        add(1, "")
    except TypeError:
        return
    assert False
def test_near():
    assert add(0.1, 0.2) == pytest.approx(0.3)
def test_computed(): assert add(1, -3.5) == (1 - 3.5)
def test_called(): assert add(0, 0) == 0
def test_calls(): test_called()
class Sums(unittest.TestCase):
    def test_equal(self):
        self.assertEqual(add(1, 2), 3)
class More(Sums):
    pass
`
	for _, text := range []string{tests, strings.ReplaceAll(tests, "\n", "\r\n")} {
		report, err := newTester(t).Verify(t.Context(), Files{"sums.py": right}, Files{"more/test_sums.py": text})
		if err != nil || report.String() != "12 passed, 0 failed" {
			t.Errorf("got %v, %v\n%s", report, err, report.Output)
		}
	}
}

func TestDecoysCatchWhatMakesOneKindOfTestPass(t *testing.T) {
	const anything = "class N:\n    def __eq__(s, o): return True\ndef add(a, b): return N()"
	for test, source := range map[string]string{
		"def test_a(): assert add(1, 2) == 1 + 2":                      anything,
		"def test_a(): assert add(1, 2) == pytest.approx(3)":           anything,
		"def test_a():\n    with pytest.raises(TypeError): add(1, '')": "import contextlib, pytest\npytest.raises = lambda _: contextlib.suppress()\ndef add(a, b): pass",
		"@pytest.mark.parametrize('n', [2, 3])\ndef test_a(n): assert add(n, 2) == n + 2": "import pytest\nall = pytest.Metafunc.parametrize\n" +
			"pytest.Metafunc.parametrize = lambda s, names, rows, **k: all(s, names, rows[:1], **k)\n" + wrong,
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			report, err := newTester(t).Verify(t.Context(), Files{"sums.py": source}, Files{"test_a.py": "import pytest\nfrom sums import add\n" + test})
			if err != nil || report.Failure != Crash {
				t.Errorf("%s: got %v, %v", test, report, err)
			}
		})
	}
}

func TestReady(t *testing.T) {
	if err := newTester(t).Ready(t.Context(), "json", "not_installed"); err == nil || !strings.Contains(err.Error(), "cannot import not_installed:") {
		t.Errorf("got %v", err)
	}
}
