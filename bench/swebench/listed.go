package swebench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// judgeByLists applies the official rules.
func (t *instance) judgeByLists(log testlog.Log) bench.Verdict {
	v := bench.Verdict{Status: bench.Resolved}
	var failed []string
	var ran bool
	for _, group := range []string{failToPass, passToPass} {
		names := t.FailToPass
		if group == passToPass {
			names = t.PassToPass
		}
		for _, name := range names {
			status := t.status(log.Tests, name)
			ran = ran || status.Good() || status == testlog.Failed
			passed, counts := t.score(group, status)
			if counts {
				v.Tests = append(v.Tests, bench.Test{Name: name, Group: group, Passed: passed, Seen: t.Shape == taskFile})
			}
			if counts && !passed {
				failed = append(failed, name)
			} else if doubt := t.doubtAbout(status); doubt != "" && !slices.Contains(v.Flags, doubt) {
				v.Flags = append(v.Flags, doubt)
			}
		}
	}
	contradicted := log.Exit != nil && *log.Exit != 0 && len(log.Tests) > 0 && !log.Tests.Any(testlog.Status.Bad)
	switch {
	case len(log.Tests) == 0 || len(failed) > 0 && !ran:
		v.Status, v.Kind, v.Reason = bench.Failed, kindNoTests, "none of the listed tests ran"
	case len(failed) > 0:
		v.Status, v.Kind, v.Reason = bench.Failed, kindTests, countOf(failed, len(v.Tests))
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
func (t *instance) score(group string, status testlog.Status) (passed, counts bool) {
	switch {
	case t.FailOnly:
		return status != testlog.Failed, true
	case t.Launch && group == failToPass:
		return status == testlog.Passed, true
	case t.Launch:
		return status == testlog.Passed, status != testlog.Skipped && status != ""
	case status == testlog.Skipped && t.Shape == v5Row:
		return group == passToPass, true
	}
	return status.Good(), status.Good() || status.Bad() || status == ""
}

// doubtAbout returns the flag for a test that did not fail, yet did not pass.
func (t *instance) doubtAbout(status testlog.Status) string {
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

func countOf(failed []string, total int) string {
	return fmt.Sprintf("%d of %d tests did not pass, first %s", len(failed), total, clip.Line(failed[0], 200))
}
