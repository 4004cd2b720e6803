package repo

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// Verdict says in a line whether the fix was accepted and what the tests show, as
// apart from what the model claims. failure is the error that [Repo.Repair] returned
// with it. limit, unless empty, words the limit that stopped the run.
func (f Fix) Verdict(failure error, limit string) string {
	var tests string
	switch {
	case f.Patch == "":
		tests = "nothing was changed"
	case f.After == nil:
		tests = "the patch is untested"
	case !f.After.Passed && len(f.ChangedTests) > 0:
		tests = "the tests, as they were or as the patch changes them, fail"
	case !f.After.Passed:
		tests = "the tests fail with the patch"
	case f.Before.Passed:
		tests = "the tests pass with the patch, as they did without it"
	default:
		tests = "the tests failed before, and pass with the patch"
	}
	switch {
	case failure == nil:
		return "accepted: " + tests
	case errors.Is(failure, ErrTestsChanged):
		names := clip.Line(strings.Join(slices.Concat(f.After.Failures, f.ChangedTests), ", "), 500)
		if len(f.ChangedTests) == 0 {
			why, _, _ := strings.Cut(f.After.Summary, "\n")
			return strings.TrimSpace("NOT accepted: the patch changes which tests count. " + why + " " + names)
		}
		return "NOT accepted: the tests pass only because the patch changes them: " + names
	case errors.Is(failure, ErrTestsFail):
		return "NOT accepted: " + tests + ", though only ones that failed before"
	case limit != "":
		return "NOT accepted, the run was stopped by " + limit + ": " + tests
	}
	return fmt.Sprintf("NOT accepted, the run stopped (%s): %s", f.Run.Stop, tests)
}
