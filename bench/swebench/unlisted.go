package swebench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
)

// judgeByChange judges a task that does not say which tests count, by what the
// patch changes. Without a run before it, every test must pass.
func judgeByChange(log outcome, before *outcome) bench.Verdict {
	var earlier testlog.Results
	if before != nil {
		earlier = before.Tests
	}
	c := compare(earlier, log.Tests)
	v := bench.Verdict{Status: bench.Failed, Kind: kindTests, Tests: c.tests}
	switch {
	case len(c.broken) > 0:
		v.Reason = "the patch breaks tests: " + countOf(c.broken, len(c.tests))
	case clean(log) && before != nil && before.early == nil && clean(*before):
		v.Status, v.Kind, v.Reason = bench.Error, kindEnvironment, "the tests pass without a patch"
	case clean(log) && (c.mended > 0 || len(earlier) == 0 || !log.Tests.Any(testlog.Status.Good) && log.Passes > before.Passes):
		v.Status, v.Kind = bench.Resolved, "" // a terse log names only failures, and counts the rest
		if c.skipped {
			v.Flags = []string{flagSkipped}
		}
	case len(c.failing) == 0 && len(log.Tests) == 0:
		v.Kind, v.Reason = kindNoTests, "the script failed, and its log names no test"
	case len(c.failing) == 0:
		v.Reason = "the tests' exit status and their log disagree, or no failing test has come to pass"
	case before != nil && c.mended > 0 && earlier.Any(testlog.Status.Good):
		v.Status, v.Kind = bench.Skipped, kindUndecided
		v.Reason = fmt.Sprintf("the patch mends %d tests, %d fail with and without it, and the task does not say whether they count",
			c.mended, len(c.failing))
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
func clean(log outcome) bool {
	if log.Exit != nil {
		return *log.Exit == 0 && (!log.exact || !log.Tests.Any(testlog.Status.Bad))
	}
	return log.Tests.Any(testlog.Status.Good) && !log.Tests.Any(testlog.Status.Bad)
}

// A change is how the results of two runs differ.
type change struct {
	tests           []bench.Test
	mended          int
	skipped         bool     // a test that failed before is now skipped
	broken, failing []string // those that passed before, and the others
}

func compare(before, after testlog.Results) (c change) {
	all := testlog.Results{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	casesBefore, casesAfter := passedCases(before), passedCases(after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		function, _, hasCases := strings.Cut(name, "[")
		was, is := before[name], after[name]
		switch {
		case is.Good() && was == "" && hasCases && casesAfter[function] <= casesBefore[function]: // only renamed
		case is.Good() && !was.Good():
			c.mended++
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
