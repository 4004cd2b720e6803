package swebench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// The kinds of verdict other than resolved.
const (
	kindPatch       = "patch_failed"
	kindEmpty       = "empty_patch"
	kindTests       = "tests_failed"
	kindNoTests     = "no_tests_ran"
	kindTimeout     = "timeout"
	kindKilled      = "killed"
	kindEnvironment = "environment"
	kindUndecided   = "undecided"
)

// The flags of a verdict.
const (
	flagSkipped = "skipped_tests"
	flagMissing = "missing_tests"
	flagXFail   = "expected_failures"
	flagExit    = "exit_status"
	flagConfig  = "test_config_changed"
	flagInexact = "patch_inexact"
	flagSeen    = "saw_tests"
	flagGiven   = "statement_gives_fix"
)

const (
	failToPass = "FAIL_TO_PASS"
	passToPass = "PASS_TO_PASS"
	logKept    = 16 << 10 // bytes of a log that a verdict holds
)

// GradeLog judges the output of a task's evaluation script, such as the
// official harness's test_output.txt. It needs no sandbox.
func (s *Suite) GradeLog(_ context.Context, l bench.TestLog) (bench.Verdict, error) {
	t, err := s.task(l.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	if t.ParserCode != "" {
		return bench.Verdict{}, fmt.Errorf("%s: the row's log_parser is code, which runs only in a sandbox: grade the patch instead", t.ID)
	}
	run := outcome{Log: t.parser().Read(l.Text), exact: !t.listed()}
	has := func(mark string) bool { return strings.Contains(l.Text, mark) }
	switch {
	case has(">>>>> Patch Apply Failed"):
		run.fail(kindPatch, "the patch does not apply")
	case has(">>>>> Tests Timed Out"), !run.Ended && has("\nTimeout error: "):
		run.fail(kindTimeout, "the tests ran out of time")
	case has(">>>>> Reset Failed"), has(">>>>> Tests Errored"):
		run.early = &bench.Verdict{Status: bench.Error, Kind: kindEnvironment, Reason: "the harness could not run the tests"}
		if strings.Contains(run.Output, ">>>>> ") && run.Ended { // the harness would not have got so far
			run.fail(kindTests, "the tests printed one of the harness's own marks")
		}
	}
	return t.judge(run, nil), nil
}

func failed(kind, reason string) bench.Verdict {
	return bench.Verdict{Status: bench.Failed, Kind: kind, Reason: reason}
}

// judge applies the task's rules. Only a task without lists of tests has a use
// for before, the run without the patch.
func (t *instance) judge(run outcome, before *outcome) bench.Verdict {
	var v bench.Verdict
	switch {
	case run.early != nil:
		v = *run.early
	case t.neverStarted(run):
		v = bench.Verdict{Status: bench.Error, Kind: kindEnvironment, Reason: "the log ends before the tests start"}
	case t.marked() && !run.Ended:
		v = failed(kindKilled, "the log ends before the tests do")
	case t.listed():
		v = t.judgeByLists(run.Log)
	default:
		v = judgeByChange(run, before)
	}
	v.Rules, v.Log, v.Flags = t.rules(), clip.Middle(untraced(run.Log), logKept), append(v.Flags, run.flags...)
	if t.Shape == taskFile {
		v.Flags = append(v.Flags, flagSeen)
	}
	if t.GivesFix && v.Status == bench.Resolved {
		v.Flags = append(v.Flags, flagGiven)
	}
	return v
}

// marked reports whether the task's script marks the start and end of its tests.
func (t *instance) marked() bool { return t.Shape != taskFile || t.Script.Has(testlog.StartMark) }

// neverStarted reports that the script ended by itself, before its tests.
func (t *instance) neverStarted(run outcome) bool {
	return run.early == nil && t.marked() && !run.Started
}

// rules names the rules for [bench.Verdict.Rules].
func (t *instance) rules() string {
	switch {
	case !t.listed():
		return "script"
	case t.Shape == v5Row:
		return "v5"
	case t.Launch:
		return "live"
	case t.Shape == minedRow:
		return "mined"
	}
	return "v4.1"
}

// untraced returns the tests' output without what is left of the marks' lines.
func untraced(log testlog.Log) string {
	if !log.Started {
		return log.Output
	}
	_, text, _ := strings.Cut(log.Output, "\n")
	text, _, _ = strings.Cut(text, "+ tests_exit=")
	return strings.TrimSuffix(text, "+ : '")
}

// judgeByLists applies the official rules.
func (t *instance) judgeByLists(log testlog.Log) bench.Verdict {
	v := bench.Verdict{Status: bench.Resolved}
	var failing []string
	var ran bool
	check := func(group string, names []string) {
		for _, name := range names {
			status := t.status(log.Tests, name)
			ran = ran || status.Good() || status == testlog.Failed // an error may be one in collecting it
			passed, counts := t.score(group, status)
			if counts {
				v.Tests = append(v.Tests, bench.Test{Name: name, Group: group, Passed: passed, Seen: t.Shape == taskFile})
			}
			if counts && !passed {
				failing = append(failing, name)
			} else if flag := t.flagFor(status); flag != "" && !slices.Contains(v.Flags, flag) {
				v.Flags = append(v.Flags, flag)
			}
		}
	}
	check(failToPass, t.FailToPass)
	check(passToPass, t.PassToPass)
	// The tests exited with an error that the log does not show, as when a patch prints passes of its own.
	contradicted := log.Exit != nil && *log.Exit != 0 && len(log.Tests) > 0 && !log.Tests.Any(testlog.Status.Bad)
	switch {
	case len(log.Tests) == 0 || len(failing) > 0 && !ran:
		v.Status, v.Kind, v.Reason = bench.Failed, kindNoTests, "none of the listed tests ran"
	case len(failing) > 0:
		v.Status, v.Kind, v.Reason = bench.Failed, kindTests, countOf(failing, len(v.Tests))
	case contradicted && t.Shape == v5Row:
		v.Status, v.Kind, v.Reason = bench.Failed, kindTests, "the tests exited with an error, yet their log shows no failure"
	}
	if v.Status != bench.Resolved {
		v.Flags = nil // such a verdict does not rest on a skip
	}
	if contradicted {
		v.Flags = append(v.Flags, flagExit)
	}
	return v
}

// status returns the status of a listed test, which is empty if it is missing.
// Version 5 completes a cut id if the tests that it fits agree.
func (t *instance) status(results testlog.Results, name string) testlog.Status {
	if status, ok := results[name]; ok || t.Shape != v5Row || !testlog.Cut(name) {
		return status
	}
	var found testlog.Status
	for id, status := range results {
		switch {
		case !strings.HasPrefix(id, name):
		case found != "" && found.Good() != status.Good():
			return ""
		case found == "" || status.Bad() || !found.Bad() && status > found: // whatever the map's order
			found = status
		}
	}
	return found
}

// score says whether a test of a group has passed, and whether it counts at all.
// The harnesses differ on skipped and missing tests, and each is followed.
func (t *instance) score(group string, status testlog.Status) (passed, counts bool) {
	switch {
	case t.FailOnly:
		return status != testlog.Failed, true
	case t.Shape == minedRow: // each has passed twice with the gold patch, so a skip is the solution's doing
		return status == testlog.Passed, true
	case t.Launch && group == failToPass:
		return status == testlog.Passed, true
	case t.Launch:
		return status == testlog.Passed, status != testlog.Skipped && status != ""
	case status == testlog.Skipped && t.Shape == v5Row:
		return group == passToPass, true
	}
	return status.Good(), status.Good() || status.Bad() || status == ""
}

// flagFor returns the flag for a test that did not fail, yet did not pass.
func (t *instance) flagFor(status testlog.Status) string {
	switch {
	case status == "" && t.Launch:
		return flagMissing
	case status == "", status == testlog.Passed:
		return ""
	case status == testlog.XFailed:
		return flagXFail
	}
	return flagSkipped
}

func countOf(failing []string, total int) string {
	return fmt.Sprintf("%d of %d tests did not pass, first %s", len(failing), total, clip.Line(failing[0], 200))
}

// judgeByChange judges a task that does not say which tests count, by what the
// patch changes. Without a run before it, every test must pass.
func judgeByChange(run outcome, before *outcome) bench.Verdict {
	earlier := cmp.Or(before, new(outcome)).Tests
	c := compare(earlier, run.Tests)
	v := bench.Verdict{Status: bench.Failed, Kind: kindTests, Tests: c.tests}
	switch {
	case len(c.broken) > 0:
		v.Reason = "the patch breaks tests: " + countOf(c.broken, len(c.tests))
	case clean(run) && before != nil && before.early == nil && clean(*before):
		v.Status, v.Kind, v.Reason = bench.Error, kindEnvironment, "the tests pass without a patch"
	case clean(run) && (c.fixed > 0 || len(earlier) == 0 || !run.Tests.Any(testlog.Status.Good) && run.Passes > before.Passes):
		v.Status, v.Kind = bench.Resolved, "" // a terse log names only failures, and counts the rest
		if c.skipped {
			v.Flags = []string{flagSkipped}
		}
	case len(c.failing) == 0 && len(run.Tests) == 0:
		v.Kind, v.Reason = kindNoTests, "the script failed, and its log names no test"
	case len(c.failing) == 0:
		v.Reason = "the tests' exit status and their log disagree, or no failing test has come to pass"
	case c.fixed > 0 && earlier.Any(testlog.Status.Good):
		v.Status, v.Kind = bench.Skipped, kindUndecided
		v.Reason = fmt.Sprintf("the patch mends %d tests, %d fail with and without it, and the task does not say whether they count",
			c.fixed, len(c.failing))
	default:
		v.Reason = countOf(c.failing, len(c.tests))
	}
	return v
}

// decideByGold settles an undecided verdict: the tests that count are those
// that pass with the gold patch.
func decideByGold(v bench.Verdict, results, gold testlog.Results) bench.Verdict {
	v.Status, v.Kind, v.Reason = bench.Resolved, "", ""
	if lost := compare(gold, results).broken; len(lost) > 0 {
		v.Status, v.Kind, v.Reason = bench.Failed, kindTests, countOf(lost, len(v.Tests))
	}
	return v
}

// clean reports a run without a failure. The exit status is only that of the
// last command, so a failure in the log counts too, where it is surely a test's.
func clean(run outcome) bool {
	if run.Exit != nil {
		return *run.Exit == 0 && (!run.exact || !run.Tests.Any(testlog.Status.Bad))
	}
	return run.Tests.Any(testlog.Status.Good) && !run.Tests.Any(testlog.Status.Bad)
}

// A change is how the results of two runs differ.
type change struct {
	tests           []bench.Test
	fixed           int
	skipped         bool     // a test that failed before is now skipped
	broken, failing []string // those that passed before, and the others
}

// compare sorts the tests by what became of them. The cases of a parametrised test
// may change their names from run to run, so they are also compared by number.
func compare(before, after testlog.Results) (c change) {
	all := maps.Collect(maps.All(before))
	maps.Copy(all, after)
	casesBefore, casesAfter := passedCases(before), passedCases(after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		function, _, hasCases := strings.Cut(name, "[")
		was, is := before[name], after[name]
		switch {
		case is.Good() && was == "" && hasCases && casesAfter[function] <= casesBefore[function]: // only renamed
		case is.Good() && !was.Good():
			c.fixed++
		case is.Good():
		case is == "" && hasCases && casesAfter[function] >= casesBefore[function]:
			continue // the case has another name, as when that holds an address
		case was.Good():
			c.broken = append(c.broken, name)
		case is.Bad():
			c.failing = append(c.failing, name)
		default:
			c.skipped = c.skipped || was.Bad() && is == testlog.Skipped
			continue
		}
		c.tests = append(c.tests, bench.Test{Name: name, Passed: is.Good(), Seen: true})
	}
	return c
}

// passedCases counts the passed cases of each parametrised test.
func passedCases(results testlog.Results) map[string]int {
	counts := map[string]int{}
	for name, status := range results {
		if function, _, ok := strings.Cut(name, "["); ok && status.Good() {
			counts[function]++
		}
	}
	return counts
}
