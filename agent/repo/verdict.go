package repo

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

// StatusOf names how a repair ended, given the error of [Repo.Repair]: "accepted",
// "declined", "question", "tests_changed", "tests_fail", "stopped" or "error".
func StatusOf(failure error) string {
	switch {
	case failure == nil:
		return "accepted"
	case errors.Is(failure, ErrDeclined):
		return "declined"
	case errors.Is(failure, ErrQuestion):
		return "question"
	case errors.Is(failure, ErrTestsChanged):
		return "tests_changed"
	case errors.Is(failure, ErrTestsFail):
		return "tests_fail"
	case errors.Is(failure, agent.ErrNoAnswer):
		return "stopped"
	}
	return "error"
}

// Verdict says in a line whether the fix was accepted, and what the tests show rather
// than what the model claims. The argument failure is the error that [Repo.Repair]
// returned with the fix, and limit, unless empty, names the limit that stopped the run.
func (f Fix) Verdict(failure error, limit string) string {
	tests := f.tests()
	switch {
	case failure == nil && f.Proven():
		return "accepted: " + tests
	case failure == nil && f.After != nil && f.After.panicked:
		return "accepted: the fix is NOT proven (a panic kept some tests from running)"
	case failure == nil:
		return "accepted: the fix is NOT proven (" + tests + ")"
	case errors.Is(failure, ErrDeclined):
		return "declined: the model made no change"
	case errors.Is(failure, ErrQuestion):
		return "NOT finished, the model has a question: " + tests
	case errors.Is(failure, ErrTestsChanged):
		names := clip.Line(strings.Join(slices.Concat(f.After.Failures, f.testFiles), ", "), 500)
		if len(f.testFiles) == 0 {
			why, _, _ := strings.Cut(f.After.Summary, "\n")
			return strings.TrimSpace("NOT accepted: the patch skips tests or hides their failures. " + why + " " + names)
		}
		return "NOT accepted: the tests pass only because the patch changes them: " + names
	case errors.Is(failure, ErrTestsFail):
		return "NOT accepted: the tests fail with the patch, but each of those failed before it too"
	case limit != "":
		return "NOT accepted, the run was stopped by " + limit + ": " + tests
	}
	return fmt.Sprintf("NOT accepted, the run stopped (%s): %s", cmp.Or(stopReasons[f.Run.Stop], string(f.Run.Stop)), tests)
}

// stopReasons words the stops that are no limit.
var stopReasons = map[agent.Stop]string{
	agent.StopRepeating: "the model kept repeating an action that failed",
	agent.StopUnusable:  "the model's replies had no code to run",
	agent.StopCanceled:  "interrupted",
	agent.StopProvider:  "a request to the model failed",
	agent.StopSandbox:   "the sandbox failed",
}

func (f Fix) tests() string {
	switch {
	case f.Patch == "":
		return "nothing was changed"
	case f.After == nil:
		return "the patch is untested"
	case f.Proof != nil && f.Proof.fails():
		return "the patch's own test fails even with the patch applied"
	case f.After.Passed && !f.Before.Passed:
		return "the tests failed before, and pass with the patch"
	case f.Proof != nil && f.Proof.Holds && len(f.After.Broken) == 0:
		return "a test that the patch adds fails before, passes after"
	case f.After.Passed:
		return "the tests pass both with and without the patch"
	case len(f.testFiles) > 0 && (f.Proof == nil || len(f.After.Broken) > 0):
		return "the original tests or the patch's own tests fail with the patch"
	case len(f.After.Broken)+f.After.more > 0 || f.Before.Passed || f.After.ran < f.Before.ran:
		return "the tests fail with the patch"
	case !f.After.compared:
		return "the tests fail with and without the patch, and their output does not say which"
	case len(f.After.Mended) > 0:
		return "the patch fixes some tests, and the others that fail already failed before"
	}
	return "the same tests fail with and without the patch"
}

// Evidence says what the tests have shown, a plain sentence for each finding. It is
// empty for a patch that is untested.
func (f Fix) Evidence() (lines []string) {
	if f.After == nil {
		return nil
	}
	add := func(finding string, names []string) {
		if len(names) > 0 {
			lines = append(lines, finding+": "+clip.Line(some(names), 1000))
		}
	}
	add("Only the related tests were run", f.After.Targets)
	after := "After the patch: "
	if f.After.How == originalTests {
		after = "After the patch, original tests only: "
	}
	lines = append(lines, "Before the patch: "+f.Before.outcome(), after+f.After.outcome())
	add("Fixed by the patch", f.After.Mended)
	add("Broken by the patch", f.After.Broken)
	add("Already failing before the patch", f.After.FailedBefore())
	if f.After.panicked {
		lines = append(lines, "A panic cut the run short, so some tests did not run")
	}
	switch proof := f.Proof; {
	case proof == nil:
	case proof.fails():
		add("The patch's own tests that still fail", proof.After.Broken)
	case proof.Holds && len(proof.After.Mended) == 0:
		add("Fails before, passes after", f.testFiles)
	case proof.Holds && proof.unloaded:
		add("Fails to import or compile before, passes after", proof.After.Mended)
	case proof.Holds:
		add("Fails before, passes after", proof.After.Mended)
	default:
		add("None of the patch's tests both failed on the old code and passed on the new", f.testFiles)
	}
	return lines
}

// Headline says in a line which run of the tests this was, how it went and how long it took.
func (t TestResult) Headline() string {
	line, _, _ := strings.Cut(t.Summary, "\n")
	if t.foundNone() {
		return "None of the selected test files exists in this version of the code."
	}
	if m := outcomeLine.FindStringSubmatch(line); m != nil && t.How != "" {
		which, where, ok := strings.Cut(t.How, ", ")
		if !ok {
			which, where = "the tests", t.How
		}
		if t.Expected {
			where += ", as expected"
		}
		line = fmt.Sprintf("The %s %s %s%s", strings.TrimPrefix(which, "the "), m[1], where, m[2])
	}
	return fmt.Sprintf("%s It took %.1f s.", line, t.Duration.Seconds())
}

// outcomeLine matches the first line of a Summary that was made from the log.
var outcomeLine = regexp.MustCompile(`^The tests (passed|failed)(.*)`)

// foundNone reports whether nothing ran because the tree has none of the targets.
func (t *TestResult) foundNone() bool { return t.Passed && t.Status == "" && t.Targets != nil }

// outcome words a result with the runner's own totals.
func (t *TestResult) outcome() string {
	word := "failed"
	switch {
	case t.foundNone():
		return "the selected tests did not exist"
	case t.Passed:
		word = "passed"
	case !t.finished():
		word = "did not finish"
	}
	if lines := totals.FindAllStringSubmatch(terminal.Render(t.Log), 2); len(lines) == 1 { // several are each of a part
		word += " (" + clip.Line(lines[0][1], 200) + ")"
	}
	return word
}
