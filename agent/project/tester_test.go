//go:build linux

package project

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/testenv"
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
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := maps.Clone(settings)
			files["sums.py"] = c.source
			report, err := newTester(t).Verify(t.Context(), files, Files{"test_sums.py": "import colorsys\n" + addTests})
			if err != nil || report.Failure != c.want || strings.Contains(fmt.Sprint(report.Tests, report.Output), "must_fail") {
				t.Errorf("got %v, %v; want %q\n%s", report, err, c.want, report.Output)
			}
		})
	}
}

func TestReady(t *testing.T) {
	if err := newTester(t).Ready(t.Context(), "json", "not_installed"); err == nil || !strings.Contains(err.Error(), "cannot import not_installed:") {
		t.Errorf("got %v", err)
	}
}
