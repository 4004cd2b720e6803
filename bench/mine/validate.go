package mine

// This file decides by its tests whether a commit is a task.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/patch"
)

// tryHead runs the tests once as they are now, so that a wrong command or a missing
// dependency is one error, and not the rejection of every commit. It sets the default
// of TestTimeout.
func (m *miner) tryHead(ctx context.Context) error {
	m.Notify("Running the tests of HEAD with: " + m.template.TestCmds[0])
	start := time.Now()
	run, err := m.runTests(ctx, m.template.at(m.history.head, m.history.head.id), "")
	if err != nil {
		return err
	}
	for _, note := range run.Notes {
		m.Notify(strings.ToUpper(note[:1]) + note[1:] + ".")
	}
	if run.Fault == "" && anyPassed(run) {
		m.TestTimeout = cmp.Or(m.TestTimeout, min(max(10*time.Since(start).Round(time.Second), 2*time.Minute), 30*time.Minute))
		m.Notify(fmt.Sprintf("%d of HEAD's %d tests pass. Each run may take %v.", len(passedIn(run)), len(run.Passed), m.TestTimeout))
		return nil
	}
	why := cmp.Or(run.Fault, firstOf(run.Missing))
	switch {
	case why != "":
	case run.Failed:
		why = "none passes"
	default:
		why = "the command succeeds, but its output names no test that has passed: " +
			"make the runner print each test, or have it write JUnit XML and name that with --junit"
	}
	return fmt.Errorf("the tests of HEAD cannot be used in the sandbox: %s\n%s", why, clip.Middle(strings.TrimSpace(run.Log), 3000))
}

// validate fills in the lists of a job's row, or gives the job a reason.
func (m *miner) validate(ctx context.Context, j *job) error {
	r := &j.row
	for round := range 2 {
		after, err := m.runTests(ctx, *r, r.Patch)
		if err != nil {
			return err
		}
		if after.Fault != "" || !anyPassed(after) {
			j.unusable(round, "with the fix", after)
			return nil
		}
		before, err := m.runTests(ctx, *r, "")
		if err != nil {
			return err
		}
		if before.Fault != "" {
			j.unusable(round, "without the fix", before)
			return nil
		}
		fixed, kept := compare(before, after, patch.Paths(r.Patch))
		if round == 0 {
			r.FailToPass, r.PassToPass = fixed, kept
		}
		r.FailToPass, r.PassToPass = common(r.FailToPass, fixed), common(r.PassToPass, kept)
		switch {
		case len(r.FailToPass) > 0:
		case round > 0:
			j.Reason = Flaky
		default:
			j.Reason, j.Detail = NoFailingTest, stillFailing(after)
			return nil
		}
	}
	return nil
}

// unusable rejects a job for a run that shows nothing of the tests.
func (j *job) unusable(round int, when string, run swebench.TestRun) {
	switch {
	case run.TimedOut:
		j.Reason = Timeout
	case round > 0:
		j.Reason = Flaky
	default:
		j.Reason = CannotRun
	}
	log := strings.TrimSpace(run.Log)
	end := strings.ToValidUTF8(log[max(len(log)-300, 0):], "")
	j.Detail = clip.Line(when+", "+cmp.Or(run.Fault, firstOf(run.Missing), "no test passes: "+end), 500)
}

// stillFailing words the tests that fail with the fix, which may be those that it was for.
func stillFailing(after swebench.TestRun) string {
	failing := len(after.Passed) - len(passedIn(after))
	if failing == 0 {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("%d fail with the fix too; %s", failing, firstOf(after.Missing)), "; ")
}

// compare returns the tests that the fix mends, and those that pass with and without it.
// A test that is missing from a failed run has failed, as when its file does not compile.
func compare(before, after swebench.TestRun, fixedFiles []string) (fixed, kept []string) {
	for _, name := range passedIn(after) {
		switch passed, ran := before.Passed[name]; {
		case passed && !inCode(name, fixedFiles):
			kept = append(kept, name)
		case passed:
		case ran || before.Failed && !inCode(name, fixedFiles):
			fixed = append(fixed, name)
		}
	}
	return fixed, kept
}

// doctest matches the name of an example in documentation, as cargo has it, and as
// unittest does, where it is one that does not begin as a test's.
var (
	cargoDoctest = regexp.MustCompile(`^\S+ doctest::`)
	unittestName = regexp.MustCompile(`^\w+ \([\w.]+\)$`)
)

// inCode reports whether a test may be part of the fix itself, as an example in a
// function's documentation is. Another solution need not have it.
func inCode(test string, fixedFiles []string) bool {
	file, _, _ := strings.Cut(test, "::")
	return slices.Contains(fixedFiles, file) || cargoDoctest.MatchString(test) ||
		unittestName.MatchString(test) && !strings.HasPrefix(test, "test")
}

// passedIn returns the tests that have passed, sorted.
func passedIn(run swebench.TestRun) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(run.Passed)), func(name string) bool { return !run.Passed[name] })
}

func anyPassed(run swebench.TestRun) bool { return len(passedIn(run)) > 0 }

// common returns the names that two sorted lists share. It is never nil, which JSON would make null.
func common(a, b []string) []string {
	return slices.DeleteFunc(append([]string{}, a...), func(name string) bool {
		_, found := slices.BinarySearch(b, name)
		return !found
	})
}

func firstOf(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}
