package swebench

import (
	"fmt"
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
)

// judgeByChange judges a task that does not say which tests count, by what the
// patch changes. Without a run before it, every test must pass.
func judgeByChange(log testlog.Log, before *outcome) bench.Verdict {
	var earlier testlog.Results
	if before != nil {
		earlier = before.Tests
	}
	c := compare(earlier, log.Tests)
	v := bench.Verdict{Status: bench.Failed, Kind: kindTests, Tests: c.tests}
	switch {
	case len(c.broken) > 0:
		v.Reason = "the patch breaks tests: " + countOf(c.broken, len(c.tests))
	case clean(log) && before != nil && before.early == nil && clean(before.Log):
		v.Status, v.Kind, v.Reason = bench.Error, kindEnvironment, "the tests pass without a patch"
	case clean(log) && (c.mended > 0 || len(earlier) == 0):
		v.Status, v.Kind = bench.Resolved, ""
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

// clean reports a run without a failure.
func clean(log testlog.Log) bool {
	if log.Exit != nil {
		return *log.Exit == 0
	}
	return log.Tests.Any(testlog.Status.Good) && !log.Tests.Any(testlog.Status.Bad)
}

// A change is how the results of two runs differ.
type change struct {
	tests           []bench.Test
	mended          int
	broken, failing []string // those that passed before, and the others
}

func compare(before, after testlog.Results) (c change) {
	all := testlog.Results{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		was, is := before[name], after[name]
		switch {
		case is.Good() && !was.Good():
			c.mended++
		case is.Good():
		case was.Good():
			c.broken = append(c.broken, name)
		case is.Bad():
			c.failing = append(c.failing, name)
		default:
			continue
		}
		c.tests = append(c.tests, bench.Test{Name: name, Passed: is.Good(), Seen: true})
	}
	return c
}
