package swebench

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/patch"
)

// Grade applies a patch in a fresh sandbox and runs the task's hidden tests.
//
// The verdict's Kind tells a patch that does not apply from tests that fail and
// from a broken environment, which is a [bench.Error]. After a failure the tests
// run on the gold patch, once for each task of s, and the environment is broken
// if that fails too. For a task without a gold patch, it is broken if the tests
// lack a module, a program or a network both with and without the patch.
func (s *Suite) Grade(ctx context.Context, submission bench.Submission) (bench.Verdict, error) {
	t, err := s.task(submission.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	g := grading{instance: t, patch: submission.Solution}
	g.run, err = g.evaluatePatch(ctx)
	if err != nil {
		return bench.Verdict{}, err
	}
	if !t.listed() && (g.run.early == nil || !blank(t.Gold)) {
		g.before = new(g.control(ctx, ""))
	}
	v := g.checkEnvironment(ctx, t.judge(g.run, g.before))
	if g.err != nil {
		return bench.Verdict{}, g.err
	}
	if slices.ContainsFunc(patch.Paths(g.patch), isTestConfig) {
		v.Flags = append(v.Flags, flagConfig)
	}
	if blank(g.patch) && v.Status == bench.Failed {
		v.Kind, v.Reason = kindEmpty, "the patch is empty: "+v.Reason
	}
	return v, nil
}

// isTestConfig reports whether a file can change how tests run.
func isTestConfig(name string) bool {
	return slices.Contains([]string{"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml",
		"sitecustomize.py", "usercustomize.py", "runtests.py", "test_sqlite.py"}, path.Base(name)) || name == "bin/test"
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// A grading is the judgement of one patch.
//
// It calls the environment broken only on the evidence of a control, so that
// nothing which a patch does or prints can excuse that patch.
type grading struct {
	*instance
	patch  string
	run    outcome
	before *outcome // without the patch, if the task lists no tests
	// err is that of a control which could not run. There is then no verdict.
	err error
}

// evaluatePatch runs the tests on the patch. A patch that breaks two sandboxes,
// where a control breaks none, has failed.
func (g *grading) evaluatePatch(ctx context.Context) (outcome, error) {
	run, err := g.evaluate(ctx, g.patch)
	if blank(g.patch) || g.patch == g.Gold { // it is a control, and need not be run again for the next patch
		if err == nil {
			_, err = g.controls[blank(g.patch)].get(ctx, func() (outcome, error) { return run, nil })
		}
		return run, err
	}
	suspect := func() bool { return errors.As(err, new(afterPatchError)) && ctx.Err() == nil }
	if !suspect() {
		return run, err
	}
	g.control(ctx, g.Gold)
	if g.err != nil {
		return outcome{}, g.err
	}
	run, err = g.evaluate(ctx, g.patch)
	if !suspect() {
		return run, err
	}
	run.fail(kindNoTests, "the patch keeps the tests from running: "+clip.Line(err.Error(), 400))
	return run, nil
}

// control returns the outcome of the gold patch, or of none. If it cannot, it sets g.err.
func (g *grading) control(ctx context.Context, diff string) (run outcome) {
	if diff == g.patch || blank(diff) && blank(g.patch) {
		return g.run
	}
	if g.err == nil {
		run, g.err = g.controls[blank(diff)].get(ctx, func() (outcome, error) { return g.evaluate(ctx, diff) })
	}
	return run
}

// checkEnvironment returns v, the verdict by the rules, as an error if the
// environment is at fault, and as a failure if it only seems to be.
func (g *grading) checkEnvironment(ctx context.Context, v bench.Verdict) bench.Verdict {
	if v.Status == bench.Error && g.neverStarted(g.run) {
		v.Status, v.Kind = bench.Failed, kindNoTests // unless a control fares no better
	}
	var fault string
	switch {
	case v.Status == bench.Resolved && blank(g.patch):
		fault = "the tests pass without a patch"
	case v.Status == bench.Resolved, v.Status == bench.Error:
	case blank(g.Gold):
		fault = g.sharedFault(ctx, v)
	default:
		// An empty patch, and one that does not apply, come here like any other
		// failure. Which tasks count must not depend on what a model hands in, or
		// a pointless edit would score better than giving up.
		gold := g.control(ctx, g.Gold)
		if own := g.judge(gold, g.before); own.Status == bench.Failed || own.Status == bench.Error {
			fault = "the gold patch fails here: " + own.Reason
			if len(gold.missing) > 0 {
				fault += "; " + gold.missing[0].String()
			}
		} else if v.Kind == kindUndecided {
			return decideByGold(v, g.run.Tests, gold.Tests)
		}
	}
	if fault != "" {
		v.Status, v.Kind, v.Reason = bench.Error, kindEnvironment, fault
	}
	return v
}

// sharedFault describes a fault that the tests have both with and without the
// patch, and that is not the one to fix. It returns "" if there is none.
func (g *grading) sharedFault(ctx context.Context, v bench.Verdict) string {
	lost := slices.DeleteFunc(slices.Clone(g.PassToPass), func(name string) bool { return !g.status(g.run.Tests, name).Bad() })
	if len(g.run.missing)+len(lost) == 0 && !g.neverStarted(g.run) {
		return "" // no control could excuse this failure, so none is run
	}
	base := g.control(ctx, "")
	shared := slices.IndexFunc(base.missing, func(d testlog.Dependency) bool {
		return slices.Contains(g.run.missing, d) && !d.IsTask(g.Statement)
	})
	alsoLost := slices.IndexFunc(lost, func(name string) bool { return g.status(base.Tests, name).Bad() })
	switch {
	case shared >= 0 && g.missingExplains(base):
		return "with and without the patch, " + base.missing[shared].String()
	case alsoLost >= 0:
		return "a test that should pass without a patch does not: " + lost[alsoLost]
	case g.neverStarted(g.run) && g.neverStarted(base):
		return "with and without the patch, " + v.Reason
	}
	return ""
}

// missingExplains reports whether what base, the run without a patch, is missing
// can be why the patch failed. It cannot if the patch broke a test, or if it may
// be needed only by tests that do not count.
func (g *grading) missingExplains(base outcome) bool {
	if !g.listed() {
		return len(compare(base.Tests, g.run.Tests).broken) == 0
	}
	v := g.judgeByLists(base.Log)
	listed := slices.DeleteFunc(v.Tests, func(test bench.Test) bool { return test.Passed })
	return v.Kind == kindNoTests || base.failures <= len(listed)
}

// A control is a run of a task's tests that owes nothing to a model: with the
// gold patch, or with none. It is made once for all patches.
type control struct {
	lock *semaphore.Weighted // unlike a mutex, a context can end the wait for it
	run  *outcome
}

func newControl() *control { return &control{lock: semaphore.NewWeighted(1)} }

// get returns the control's outcome, and calls run if there is none yet. An
// error is not stored, since the next try may go better.
func (c *control) get(ctx context.Context, run func() (outcome, error)) (outcome, error) {
	if c.lock.Acquire(ctx, 1) != nil {
		return outcome{}, context.Cause(ctx)
	}
	defer c.lock.Release(1)
	if c.run == nil {
		o, err := run()
		if err := cmp.Or(err, context.Cause(ctx)); err != nil { // a run that was cut short shows nothing
			return outcome{}, err
		}
		o.Output, o.Parsed = clip.Middle(o.Output, logKept), "" // it stays in memory as long as the suite
		c.run = &o
	}
	return *c.run, nil
}
