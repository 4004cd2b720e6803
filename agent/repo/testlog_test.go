package repo

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFailuresIn(t *testing.T) {
	for line, want := range map[string]string{
		"FAILED t/test_a.py::test_b[x - y] - assert 1 == 2": "t/test_a.py::test_b[x - y]",
		"ERROR t/test_a.py":                                         "t/test_a.py",
		"FAIL: test_b (t.A.test_b)":                                 "test_b (t.A.test_b)",
		"    --- FAIL: TestA/b (0.00s)":                             "TestA/b",
		"FAIL\texample.com/m [build failed]":                        "example.com/m [build failed]",
		"test tests::adds ... FAILED":                               "tests::adds",
		"not ok 3 - adds":                                           "adds",
		"  ● sum › adds":                                            "sum › adds",
		"[ERROR] a.BTest.adds -- Time elapsed: 0.01 s <<< FAILURE!": "a.BTest.adds",
		"[  FAILED  ] Sum.Adds (0 ms)":                              "Sum.Adds",
		"--- FAIL: TestA (0.00s)\nFAIL\tm/a\t1s\n--- FAIL: TestA (0.00s)\nFAIL\tm/b\t1s": "TestA (m/a)|TestA (m/b)",
		"panic: in init\nFAIL\tm/a\t1s":                                  "TestMain (m/a)",
		"____ a/tests/test_b.py:test_c ____":                             "a/tests/test_b.py:test_c",
		"✖ adds (1.2ms)":                                                 "adds",
		" FAIL  src/a.test.ts > sum > adds":                              "src/a.test.ts > sum > adds",
		" FAIL  src/a.test.ts [ src/a.test.ts ]":                         "src/a.test.ts",
		"ATest > adds() FAILED":                                          "ATest > adds()",
		"not ok 4 - later # TODO":                                        "",
		`not ok 2 - issue \#12`:                                          `issue \#12`,
		"  ● Console":                                                    "",
		"FAILED (failures=1)":                                            "",
		"[  FAILED  ] 1 test, listed below:":                             "",
		"t/test_a.py::test_FAILED PASSED                         [100%]": "",
	} {
		if got := strings.Join(failuresIn(line+"\n"+line), "|"); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestSummaryPutsFailuresFirst(t *testing.T) {
	noise := strings.Repeat("test_fine ... ok\n", 5000)
	result := TestResult{Log: noise + "\x1b[31mFAIL: test_b (t.A)\x1b[0m\r\nAssertionError: 1 != 2\n" + noise + "Ran 10001 tests\n"}
	result.ending = "exit code 1"
	result.readLog()
	if !strings.HasPrefix(result.Summary, "The tests failed (exit code 1).\nFAILED test_b (t.A)\n") ||
		!strings.Contains(result.Summary, "1 != 2") || !strings.Contains(result.Summary, "Ran 10001") {
		t.Error(result.Summary)
	}
}

func TestSummaryIsShortWhenNoFailureIsNew(t *testing.T) {
	var log string
	for _, name := range []string{"a", "b", "c"} {
		log += "FAIL: test_" + name + " (t.A)\n" + strings.Repeat("  a frame of test_"+name+"\n  its line\n", 50)
	}
	result := TestResult{Log: log + "Ran 9 tests in 0.1s\n"}
	result.readLog()
	result.compare(new(result))
	if len(result.Summary) > 500 || !strings.Contains(result.Summary, "FAILED (as at the start) test_c") || !strings.Contains(result.whole(), "frame of test_a") {
		t.Error(result.Summary)
	}
}

func FuzzSummary(f *testing.F) {
	f.Add("FAILED a - \xff\n", uint8(200))
	f.Add("--- FAIL: x\x1b[", uint8(3))
	f.Fuzz(func(t *testing.T, log string, times uint8) {
		result := TestResult{Log: strings.Repeat(log, int(times))}
		result.readLog()
		if len(result.Summary) > 3*maxOutput || !utf8.ValidString(result.Summary) || slices.Contains(result.Failures, "") {
			t.Errorf("summary %q, failures %q", result.Summary, result.Failures)
		}
	})
}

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

func TestTestsFailed(t *testing.T) {
	for log, want := range map[string]int{
		"==== 1 failed, 2 passed, 4 xfailed, 2 errors in 0.12s ====":    3,
		"FAILED (failures=1, errors=2, skipped=2, expected failures=9)": 3,
		"Test Suites: 7 failed\nTests:       1 failed, 3 passed":        1,
		"  3 passing (5ms)\n  2 failing":                                2,
		"# pass 2\n# fail 4":                                            4,
		"E   3 failed logins":                                           0,
	} {
		if got := testsFailed(log); got != want {
			t.Errorf("%q: got %d, want %d", log, got, want)
		}
	}
}

func TestMissing(t *testing.T) {
	leftOut := strings.Fields(".env app/local_settings.py api/api.pb.go data src/config.js tests/server.key generated logs src/b.js a.db")
	for log, want := range map[string]string{
		"E   ModuleNotFoundError: No module named 'app.local_settings'":                     "app/local_settings.py",
		"ImportError: cannot import name 'local_settings' from 'app' (/w/app/__init__.py)":  "app/local_settings.py",
		"FileNotFoundError: [Errno 2] No such file or directory: '/tmp/x/data/rows.csv'":    "data",
		"Error: Cannot find module './config'":                                              "src/config.js src/b.js",
		"no required module provides package ex.com/m/api; to add it:":                      "api/api.pb.go",
		"sqlite3.OperationalError: no such table: orders":                                   "a.db",
		"bash: line 1: .env: No such file or directory":                                     ".env",
		"a_test.go:9: open ../tests/server.key: no such file or directory":                  "tests/server.key",
		"main.go:3:8: package shop/generated is not in std (/go/src/shop/generated)":        "generated",
		"api/server.go:12:9: undefined: NewClient":                                          "api/api.pb.go",
		"AssertionError: the data is missing from the logs":                                 "",
		"loaded .env\nassert 4 == 3\nFileNotFoundError: No such file or directory: 'a.txt'": "",
	} {
		if got := strings.Join(missing(log, leftOut), " "); got != want {
			t.Errorf("%s: got %q, want %q", log, got, want)
		}
	}
}
