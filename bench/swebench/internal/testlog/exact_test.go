package testlog_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	. "github.com/agentsmith/agentsmith/bench/swebench/internal/testlog" //nolint:staticcheck // the tables name little else
)

func TestExact(t *testing.T) {
	const rule, end = "\n======\n", "\nRan 3 tests in 0.1s\n\nFAILED (failures=1)"
	for _, c := range []struct {
		log    string
		want   Results
		passes int
	}{
		{"test_a (m.T) ... test_b (m.T) ... ok" + rule + "FAIL: test_a (m.T) (i=1)\ntest_z (m.T) ... ok" + end,
			Results{"test_a (m.T)": Failed, "test_b (m.T)": Passed}, 2},
		{"test_a (m.T)\nDoc. ... test_b (m.T)\nA list (sorted) ... skipped 'a ... b'" + rule + "ERROR: test_a (m.T) [x]" + end,
			Results{"test_a (m.T)": Errored, "test_b (m.T)": Skipped}, 2},
		{"test_a (m.T.test_a) ... \n  test_a (m.T.test_a) (i=1) ... skipped 'x'\n  test_a (m.T.test_a) (i=2) ... FAIL" + rule + "FAIL: test_a (m.T.test_a) (i=2)" + end,
			Results{"test_a (m.T.test_a)": Failed}, 2},
		{"Cloning ... done\nok\n  Applying a.0002...test_a (m.T) ... expected failure\nERROR: a log line\ntest_b (m.T) ... ",
			Results{"test_a (m.T)": XFailed, "test_b (m.T)": Errored}, 0},
		{"PASSED [100%]\nERROR    root:a.py:1 logged\nERROR t.py - why\nFAILED t.py::a[x - y] - [1] != [2]\nPASSED t.py::T::b[[1] z]\n1 failed, 4 passed in 0.1s",
			Results{"t.py": Errored, "t.py::a[x - y]": Failed, "t.py::T::b[[1] z]": Passed}, 4},
		{"SUBFAILED[why] (i=1) t.py::a - no\nPASSED t.py::a\n(i=2) SUBFAIL t.py::b - no\nt.py::b PASSED [ 5%]\nt.py::c <- u.py XPASS",
			Results{"t.py::a": Failed, "t.py::b": Failed, "t.py::c": Passed}, 0},
		{"= test session starts =\n= test session starts =\n= short test summary info =\nFAILED in.py::x\n= 1 failed in 0.1s =\n" +
			"= test session starts =\n= short test summary info =\nPASSED t.py::a", Results{"t.py::a": Passed}, 0},
		{"a/test_x.py[2] \ntest_a ok\ntest_b F    [FAIL]\nb/test_y.py[1] \ntest_b ok   [OK]\n___ a/test_x.py:test_b ___\n= tests finished: 2 passed, 1 failed, in 0.1 seconds =",
			Results{"a/test_x.py:test_a": Passed, "a/test_x.py:test_b": Failed, "b/test_y.py:test_b": Passed}, 2},
	} {
		log := Parser{Form: Exact}.Read(c.log)
		if diff := cmp.Diff(c.want, log.Tests); diff != "" || log.Passes != c.passes {
			t.Errorf("%q has %d passes, want %d (-want +got):\n%s", c.log, log.Passes, c.passes, diff)
		}
	}
}
