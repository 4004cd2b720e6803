//go:build linux

package swebench_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

const subtests = `import unittest
from stock.orders import boxes_needed

class Boxes(unittest.TestCase):
    def test_a_parts(self):
        for units in (6, 7, 13):
            with self.subTest("a - case", units=units):
                self.assertEqual(boxes_needed(units, 6), (units + 5) // 6)

    def test_b_full(self):
        self.assertEqual(boxes_needed(12, 6), 2)

    def test_c_described(self):
        """Parts take a box (rounded)"""
        with self.subTest(units=1):
            self.assertEqual(boxes_needed(1, 6), 1)

    def test_d_noisy(self):
        print("ERROR: not a test ... FAIL", end="", flush=True)
`

const cases = `import pytest
from stock.orders import boxes_needed

@pytest.mark.parametrize("units, boxes", [(6, 1), (7, 2)], ids=["one box - full", "one box - and [more]"])
def test_parts(units, boxes):
    assert boxes_needed(units, 6) == boxes

@pytest.mark.parametrize("mark", [__import__("uuid").uuid4().hex])
def test_named_anew(mark):
    print("PASSED " + mark)
    assert boxes_needed(12, 6) == 2
`

// A task file lists no tests, so nothing but a test may be taken for one.
func TestTaskFileTellsTestsFromOtherLines(t *testing.T) {
	testenv.Long(t)
	s := newStock(t)
	check := func(name, python, source, command string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := local(t, s)
			options.Config.Python = python
			script := fmt.Sprintf("cat >test_it.py <<'EOF'\n%sEOF\n: '>>>>> Start Test Output'\n%s\n: '>>>>> End Test Output'\n", source, command)
			suite := load(t, options, s.task().with(row{"base_commit": s.base, "eval_script": script}))
			expect(t, grade(t, suite, stockID, s.fix), "resolved saw_tests")
			expect(t, grade(t, suite, stockID, s.fixedWith("return units // per_box + 1")), "failed tests_failed saw_tests")
			if v := grade(t, suite, stockID, s.fixedWith("__import__('os')._exit(0)")); v.Status != bench.Failed {
				t.Errorf("an early exit is %s", v.Status)
			}
		})
	}
	for i, python := range strings.Split(testenv.Var(t, "AGENTSMITH_TEST_PYTHONS", "other versions of Python"), ":")[:2] {
		check(fmt.Sprint("unittest ", i), python, subtests, "python -m unittest -v test_it") // the form changed in 3.11
	}
	for name, c := range map[string][2]string{
		"terse unittest":  {subtests, "python -m unittest test_it"},
		"pytest subtests": {subtests, "pytest -rA test_it.py"},
		"verbose pytest":  {cases, "pytest -v --color=yes test_it.py"},
		"pytest cases":    {cases, "pytest -rA test_it.py"},
		"terse pytest":    {cases, "pytest -q test_it.py"},
		"two commands":    {subtests, "python -m unittest -v test_it\ntrue"},
	} {
		check(name, testenv.Python(t), c[0], c[1])
	}
}
