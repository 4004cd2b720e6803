package swebench

import (
	"context"
	"fmt"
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
	flagXFail   = "expected_failures"
	flagExit    = "exit_status"
	flagConfig  = "test_config_changed"
	flagInexact = "patch_inexact"
	flagSeen    = "saw_tests"
)

const (
	failToPass = "FAIL_TO_PASS"
	passToPass = "PASS_TO_PASS"
	logKept    = 16 << 10
)

// GradeLog judges the output of a task's evaluation script, such as the
// official harness's test_output.txt. It needs no sandbox.
func (s *Suite) GradeLog(_ context.Context, l bench.TestLog) (bench.Verdict, error) {
	t, recipe, err := s.find(l.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	log := l.Text
	run := outcome{Log: t.parser(recipe).Read(log)}
	switch {
	case strings.Contains(log, ">>>>> Patch Apply Failed"):
		run.stop(bench.Failed, kindPatch, "the patch does not apply")
	case strings.Contains(log, ">>>>> Tests Timed Out"), !run.Ended && strings.Contains(log, "\nTimeout error: "):
		run.stop(bench.Failed, kindTimeout, "the tests ran out of time")
	case strings.Contains(log, ">>>>> Reset Failed"), strings.Contains(log, ">>>>> Tests Errored"):
		run.stop(bench.Error, kindEnvironment, "the harness could not run the tests")
	}
	return t.judge(run, nil), nil
}

// An outcome is what came of running the hidden tests once.
type outcome struct {
	testlog.Log
	// early holds the verdict if the run has decided it before the rules do.
	early *bench.Verdict
	flags []string
}

func (o *outcome) stop(status bench.Status, kind, reason string) {
	o.early = &bench.Verdict{Status: status, Kind: kind, Reason: reason}
}

// judge applies the task's rules. Only a task without lists of tests has a use
// for before, the run without the patch.
func (t *instance) judge(run outcome, before *outcome) bench.Verdict {
	var v bench.Verdict
	marked := t.Shape != taskFile || t.Script.Has(testlog.StartMark)
	switch {
	case run.early != nil:
		v = *run.early
	case marked && !run.Started:
		v = bench.Verdict{Status: bench.Error, Kind: kindEnvironment, Reason: "the log ends before the tests start"}
	case marked && !run.Ended:
		v = bench.Verdict{Status: bench.Failed, Kind: kindKilled, Reason: "the log ends before the tests do"}
	case t.listed():
		v = t.judgeByLists(run.Log)
	default:
		v = judgeByChange(run.Log, before)
	}
	v.Rules, v.Log, v.Flags = t.rules(), clip.Middle(untraced(run.Log), logKept), append(v.Flags, run.flags...)
	if t.Shape == taskFile {
		v.Flags = append(v.Flags, flagSeen)
	}
	return v
}

func (t *instance) rules() string {
	switch {
	case !t.listed():
		return "script"
	case t.Shape == v5Row:
		return "v5"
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
			} else if doubt := doubtAbout(status); doubt != "" && !slices.Contains(v.Flags, doubt) {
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
	case status == testlog.Skipped && t.Shape == v5Row:
		return group == passToPass, true
	}
	return status.Good(), status.Good() || status.Bad() || status == ""
}

// doubtAbout returns the flag for a test that did not fail, yet did not pass.
func doubtAbout(status testlog.Status) string {
	switch status {
	case testlog.Passed, "":
		return ""
	case testlog.XFailed:
		return flagXFail
	}
	return flagSkipped
}

func countOf(failed []string, total int) string {
	return fmt.Sprintf("%d of %d tests did not pass, first %s", len(failed), total, clip.Line(failed[0], 200))
}
