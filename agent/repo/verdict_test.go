package repo

import (
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/sandbox"
)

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

func TestVerdictWordsAStop(t *testing.T) {
	const want = "NOT accepted, the run stopped (the model kept repeating an action that failed): nothing was changed"
	if got := (Fix{Run: agent.Result{Stop: agent.StopRepeating}}).Verdict(agent.ErrNoAnswer, ""); got != want {
		t.Error(got)
	}
}

func TestHeadline(t *testing.T) {
	const failed = "The tests failed (exit code 1).\nFAILED a"
	for want, result := range map[string]TestResult{
		"The tests failed (exit code 1).":                                      {},
		"The tests failed on a clean copy (exit code 1).":                      {How: "on a clean copy"},
		"The original tests failed on the new code (exit code 1).":             {How: originalTests},
		"The patch's tests failed on the old code, as expected (exit code 1).": {How: ownOnOldCode, Expected: true},
	} {
		result.Summary = failed
		if got := result.Headline(); got != want+" It took 0.0 s." {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyANewFailureIsExpected(t *testing.T) {
	start := &TestResult{Failures: []string{"old"}}
	for name, result := range map[string]TestResult{
		"new": {Failures: []string{"old", "new"}}, "old": *start, "passed": {Passed: true},
		"no runner": {Failures: []string{"new"}, ExitCode: 127}, "timeout": {Failures: []string{"new"}, Status: sandbox.TimedOut},
	} {
		if got := result.failsAnew(start); got != (name == "new") {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
