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
		"ERROR t/test_a.py":                                              "t/test_a.py",
		"FAIL: test_b (t.A.test_b)":                                      "test_b (t.A.test_b)",
		"    --- FAIL: TestA/b (0.00s)":                                  "TestA/b",
		"FAIL\texample.com/m [build failed]":                             "example.com/m [build failed]",
		"test tests::adds ... FAILED":                                    "tests::adds",
		"not ok 3 - adds":                                                "adds",
		"  ● sum › adds":                                                 "sum › adds",
		"[ERROR] a.BTest.adds -- Time elapsed: 0.01 s <<< FAILURE!":      "a.BTest.adds",
		"[  FAILED  ] Sum.Adds (0 ms)":                                   "Sum.Adds",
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
	result.summarize("exit code 1")
	if !strings.HasPrefix(result.Summary, "The tests failed (exit code 1).\nFAILED test_b (t.A)\n") ||
		!strings.Contains(result.Summary, "1 != 2") || !strings.Contains(result.Summary, "Ran 10001") {
		t.Error(result.Summary)
	}
}

func FuzzSummary(f *testing.F) {
	f.Add("FAILED a - \xff\n", uint8(200))
	f.Add("--- FAIL: x\x1b[", uint8(3))
	f.Fuzz(func(t *testing.T, log string, times uint8) {
		result := TestResult{Log: strings.Repeat(log, int(times))}
		result.summarize("")
		if len(result.Summary) > 3*maxOutput || !utf8.ValidString(result.Summary) || slices.Contains(result.Failures, "") {
			t.Errorf("summary %q, failures %q", result.Summary, result.Failures)
		}
	})
}
