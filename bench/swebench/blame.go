package swebench

import (
	"context"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/symptom"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
)

// A grading is the judgement of one patch.
//
// It calls the environment broken only on the evidence of a control, so that
// nothing which a patch does or prints can excuse that patch.
type grading struct {
	suite  *Suite
	task   *instance
	recipe harness.Recipe
	patch  string
	run    outcome
	before *outcome // without the patch, if the task lists no tests
}

func blank(patch string) bool { return strings.TrimSpace(patch) == "" }

// isControl reports whether the patch under judgement is a control's.
func (g *grading) isControl() bool { return blank(g.patch) || g.patch == g.task.Gold }

// control returns the outcome of the gold patch, or of none.
func (g *grading) control(ctx context.Context, patch string) (outcome, error) {
	if patch == g.patch || blank(patch) && blank(g.patch) {
		return g.run, nil
	}
	return g.suite.control(ctx, g.task, g.recipe, patch)
}

// blame returns v, the verdict by the rules, with the fault where it belongs.
func (g *grading) blame(ctx context.Context, v bench.Verdict) (bench.Verdict, error) {
	switch {
	case v.Status == bench.Resolved && blank(g.patch):
		return broken(v, "the tests pass without a patch"), nil
	case v.Status == bench.Resolved:
		return v, nil
	case v.Status == bench.Error && g.task.neverStarted(g.run):
		v.Status, v.Kind = bench.Failed, kindNoTests // unless a control fares no better
	case v.Status == bench.Error:
		return v, nil
	}
	if blank(g.task.Gold) {
		return g.blameWithoutGold(ctx, v)
	}
	return g.blameByGold(ctx, v)
}

func broken(v bench.Verdict, reason string) bench.Verdict {
	v.Status, v.Kind, v.Reason = bench.Error, kindEnvironment, reason
	return v
}

// blameByGold treats an empty patch, and one that does not apply, like any
// other failure. Which tasks count must not depend on what a model hands in, or
// a pointless edit would score better than giving up.
func (g *grading) blameByGold(ctx context.Context, v bench.Verdict) (bench.Verdict, error) {
	gold, err := g.control(ctx, g.task.Gold)
	if err != nil {
		return v, err
	}
	switch own := g.task.judge(gold, g.before); {
	case own.Status == bench.Failed || own.Status == bench.Error:
		reason := "the gold patch fails here: " + own.Reason
		if len(gold.symptoms) > 0 {
			reason += "; " + gold.symptoms[0].String()
		}
		return broken(v, reason), nil
	case v.Kind == kindUndecided:
		return decideByGold(v, g.run.Tests, gold.Tests), nil
	}
	return v, nil
}

// blameWithoutGold looks for a fault that the tests have both with and without
// the patch, and that is not the one to mend.
func (g *grading) blameWithoutGold(ctx context.Context, v bench.Verdict) (bench.Verdict, error) {
	t, run := g.task, g.run
	lost := slices.DeleteFunc(slices.Clone(t.PassToPass), func(name string) bool { return !t.status(run.Tests, name).Bad() })
	if len(run.symptoms)+len(lost) == 0 && !t.neverStarted(run) {
		return v, nil
	}
	base, err := g.control(ctx, "")
	if err != nil {
		return v, err
	}
	shared := slices.IndexFunc(base.symptoms, func(s symptom.Symptom) bool {
		return slices.Contains(run.symptoms, s) && !s.IsTask(t.Statement)
	})
	alsoLost := slices.IndexFunc(lost, func(name string) bool { return t.status(base.Tests, name).Bad() })
	switch {
	case shared >= 0 && g.symptomsExplain(base):
		return broken(v, "with and without the patch, "+base.symptoms[shared].String()), nil
	case alsoLost >= 0:
		return broken(v, "a test that should pass without a patch does not: "+lost[alsoLost]), nil
	case t.neverStarted(run) && t.neverStarted(base):
		return broken(v, "with and without the patch, "+v.Reason), nil
	}
	return v, nil
}

// symptomsExplain reports whether the symptoms of base, the run without a patch,
// can be why the patch failed. They cannot if it broke a test, or if they may be
// those of tests that do not count.
func (g *grading) symptomsExplain(base outcome) bool {
	if !g.task.listed() {
		return len(compare(base.Tests, g.run.Tests).broken) == 0
	}
	v := g.task.judgeByLists(base.Log)
	listed := slices.DeleteFunc(v.Tests, func(test bench.Test) bool { return test.Passed })
	return v.Kind == kindNoTests || base.failures <= len(listed)
}

// diagnose completes the outcome of a run without a patch.
func (w *workspace) diagnose(ctx context.Context, run *outcome) {
	run.symptoms = w.withoutOwnModules(ctx, run.symptoms)
	for _, status := range (testlog.Parser{Form: testlog.Exact}).Read(run.Read).Tests {
		if status.Bad() {
			run.failures++
		}
	}
}

// withoutOwnModules drops the missing modules that would lie in one of the
// repository's packages, which are a patch's to add.
func (w *workspace) withoutOwnModules(ctx context.Context, symptoms []symptom.Symptom) []symptom.Symptom {
	return slices.DeleteFunc(symptoms, func(s symptom.Symptom) bool {
		top, _, nested := strings.Cut(s.Name, ".")
		if s.Kind != symptom.Module || !nested {
			return false
		}
		return w.must(ctx, "", `[ -d "$1" ] || [ -d "src/$1" ] || [ -d "lib/$1" ]`, "", top) == nil
	})
}
