package repo

import "testing"

func TestAcceptedVerdictSaysIfItIsNotProven(t *testing.T) {
	passed, failed := &TestResult{Passed: true}, &TestResult{compared: true}
	const unproven = "accepted: the fix is NOT proven "
	for want, fix := range map[string]Fix{
		"accepted: the tests failed before, and pass with the patch":      {Before: failed, After: passed},
		"accepted: a test that the patch adds fails before, passes after": {Before: passed, After: passed, Proof: &Proof{Holds: true}},
		unproven + "(the patch is untested)":                              {},
		unproven + "(the tests pass both with and without the patch)":     {Before: passed, After: passed},
		unproven + "(the same tests fail with and without the patch)":     {Before: failed, After: failed},
		unproven + "(a panic kept some tests from running)":               {Before: failed, After: &TestResult{Mended: []string{"a"}, panicked: true}},
		unproven + "(the patch's own test fails even with the patch applied)": {
			Before: failed, After: passed, Proof: &Proof{After: TestResult{Broken: []string{"a"}}},
		},
	} {
		fix.Patch = "a patch"
		if got := fix.Verdict(nil, ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
