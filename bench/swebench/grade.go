package swebench

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// Grade applies a patch in a fresh sandbox and runs the task's hidden tests.
//
// The verdict's Kind tells a patch that does not apply from tests that fail and
// from a broken environment, which is a [bench.Error]. After a failure the tests
// run on the gold patch, once for each task of s, and the environment is broken
// if that fails too. For a task without a gold patch, it is broken if the tests
// lack a module, a program or a network both with and without the patch.
func (s *Suite) Grade(ctx context.Context, submission bench.Submission) (bench.Verdict, error) {
	t, recipe, err := s.find(submission.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	g := grading{suite: s, task: t, recipe: recipe, patch: submission.Solution}
	if g.run, err = g.evaluate(ctx); err != nil {
		return bench.Verdict{}, err
	}
	if !t.listed() && (g.run.early == nil || !blank(t.Gold)) {
		before, err := g.control(ctx, "")
		if err != nil {
			return bench.Verdict{}, err
		}
		g.before = &before
	}
	v, err := g.blame(ctx, t.judge(g.run, g.before))
	if err != nil {
		return bench.Verdict{}, err
	}
	if slices.ContainsFunc(harness.Paths(g.patch), isTestConfig) {
		v.Flags = append(v.Flags, flagConfig)
	}
	if blank(g.patch) && v.Status == bench.Failed {
		v.Kind, v.Reason = kindEmpty, "the patch is empty: "+v.Reason
	}
	return v, nil
}

// evaluate runs the tests on the patch. A patch that breaks two sandboxes, where
// a control breaks none, has failed.
func (g *grading) evaluate(ctx context.Context) (outcome, error) {
	s, t := g.suite, g.task
	run, err := s.evaluate(ctx, t, g.recipe, g.patch)
	if err == nil && g.isControl() { // it need not be run again for the next patch
		_, err = s.controls.get(ctx, controlKey{t.ID, !blank(g.patch)}, func() (outcome, error) { return run, nil })
	}
	suspect := func() bool { return errors.As(err, new(afterPatchError)) && !g.isControl() && ctx.Err() == nil }
	if !suspect() {
		return run, err
	}
	if _, err := s.control(ctx, t, g.recipe, t.Gold); err != nil {
		return outcome{}, err
	}
	if run, err = s.evaluate(ctx, t, g.recipe, g.patch); !suspect() {
		return run, err
	}
	run.stop(bench.Failed, kindNoTests, "the patch keeps the tests from running: "+clip.Line(err.Error(), 400))
	return run, nil
}

// isTestConfig reports whether a file can change how tests run.
func isTestConfig(name string) bool {
	return slices.Contains([]string{"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml",
		"sitecustomize.py", "usercustomize.py", "runtests.py", "test_sqlite.py"}, path.Base(name)) || name == "bin/test"
}
