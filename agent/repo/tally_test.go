package repo

import "testing"

func TestTestsRun(t *testing.T) {
	for log, want := range map[string]int{
		"==== 1 failed, 2 passed, 4 skipped, 1 error in 0.12s ====":                         3,
		"SUBFAILED(i=1) t.py::a\nSUBFAILED(i=2) t.py::a\n2 failed, 1 passed in 0.01s":       1,
		"Ran 9 tests in 0.1s\n\nFAILED (failures=1, skipped=2, expected failures=1)":        6,
		"--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm/a\t0.1s\nok  \tm/b\t0.1s [no tests to run]": 1,
		"--- PASS: TestA (0.00s)\nok  \tm/a\t(cached)\n?   \tm/c\t[no test files]":          2,
		"test result: FAILED. 2 passed; 1 failed; 5 ignored; finished in 0.00s":             3,
		"Test Suites: 1 passed\nTests:       1 failed, 2 skipped, 3 passed, 6 total":        4,
		"  3 passing (5ms)\n  2 pending\n  1 failing":                                       4,
		"ℹ tests 5\nℹ pass 2\nℹ fail 1\nℹ skipped 2":                                        3,
		"[INFO] Tests run: 5, Failures: 1, Errors: 0, Skipped: 2":                           3,
		"5 examples, 1 failure, 2 pending":                                                  3,
		"50% tests passed, 1 tests failed out of 2":                                         2,
		"FAIL\tm/a [build failed]\nFAIL\tm/b [setup failed]":                                0,
		"3 passed the door": 0,
	} {
		if got := testsRun("noise\n" + log + "\n"); got != want {
			t.Errorf("%q: got %d, want %d", log, got, want)
		}
	}
}
