package swebench

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/symptom"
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
	if t.ParserCode != "" {
		return bench.Verdict{}, fmt.Errorf("%s: the row's log_parser is code, which runs only in a sandbox: grade the patch instead", t.ID)
	}
	log := l.Text
	run := outcome{Log: t.parser(recipe).Read(log), exact: !t.listed()}
	switch {
	case strings.Contains(log, ">>>>> Patch Apply Failed"):
		run.stop(bench.Failed, kindPatch, "the patch does not apply")
	case strings.Contains(log, ">>>>> Tests Timed Out"), !run.Ended && strings.Contains(log, "\nTimeout error: "):
		run.stop(bench.Failed, kindTimeout, "the tests ran out of time")
	case strings.Contains(log, ">>>>> Reset Failed"), strings.Contains(log, ">>>>> Tests Errored"):
		run.stop(bench.Error, kindEnvironment, "the harness could not run the tests")
		if strings.Contains(run.Output, ">>>>> ") && run.Ended { // the harness would not have got so far
			run.stop(bench.Failed, kindTests, "the tests printed one of the harness's own marks")
		}
	}
	return t.judge(run, nil), nil
}

// An outcome is what came of running the hidden tests once.
type outcome struct {
	testlog.Log
	// early holds the verdict if the run has decided it before the rules do.
	early *bench.Verdict
	flags []string
	// exact reports that Tests holds nothing but tests.
	exact    bool
	symptoms []symptom.Symptom
	// failures counts the failed tests, listed or not, of a run without a patch.
	failures int
}

func (o *outcome) stop(status bench.Status, kind, reason string) {
	o.early = &bench.Verdict{Status: status, Kind: kind, Reason: reason}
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
		v = bench.Verdict{Status: bench.Failed, Kind: kindKilled, Reason: "the log ends before the tests do"}
	case t.listed():
		v = t.judgeByLists(run.Log)
	default:
		v = judgeByChange(run, before)
	}
	v.Rules, v.Log, v.Flags = t.rules(), clip.Middle(untraced(run.Log), logKept), append(v.Flags, run.flags...)
	if t.Shape == taskFile {
		v.Flags = append(v.Flags, flagSeen)
	}
	return v
}

// marked reports whether the task's script marks the start and end of its tests.
func (t *instance) marked() bool { return t.Shape != taskFile || t.Script.Has(testlog.StartMark) }

// neverStarted reports that the script ended by itself, before its tests.
func (t *instance) neverStarted(run outcome) bool {
	return run.early == nil && t.marked() && !run.Started
}

func (t *instance) rules() string {
	switch {
	case !t.listed():
		return "script"
	case t.Shape == v5Row:
		return "v5"
	case t.Launch:
		return "live"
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
