package repo

// This file holds the runs of the tests by which a repair judges a patch.

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
)

// An objection is why a patch is not accepted at once. The zero value is none.
type objection struct {
	text string // for the model
	// debatable lets the model stand by the patch. Repair then returns failure, which may be nil.
	debatable bool
	failure   error
}

// testBefore runs the tests on the starting tree, and fails if those that the user
// has named cannot run at all.
func (p *repair) testBefore(ctx context.Context) error {
	if !p.hasTests() {
		return nil
	}
	p.stage("running the tests before any change")
	if t := p.trial.Load(); t != nil {
		if t.ends(ctx, maxSuiteWait) {
			p.learnFrom(t)
			return t.err
		}
		p.stage("the tests are still running in the background; starting the model now")
		return nil
	}
	t, err := p.report("")(p.test(ctx, selection{}))
	if err != nil {
		return err
	}
	if p.keepBuilds != nil && !p.repaired.Swap(true) { // after an earlier repair, the workspace is a model's
		p.keepBuilds(nil)
	}
	p.fix.Before = t
	p.tested.add("", *t)
	if t.cannotRun() {
		return fmt.Errorf("repo: %w (exit code %d):\n%s", ErrTestsCannotRun, t.ExitCode, strings.TrimSpace(lastLines(t.Log, 2000)))
	}
	return nil
}

// learnFrom takes over what a trial has shown, and tells the user once.
func (p *repair) learnFrom(t *trial) {
	if t == nil || p.knowsTrial {
		return
	}
	p.knowsTrial, p.fix.Before = true, t.result
	if t.why != "" {
		p.stage("%s, so only the tests related to the patch will run", t.why)
	}
	if t.result != nil && p.issue.OnTest != nil {
		shown := *t.result
		shown.How = "before the patch"
		p.issue.OnTest(shown)
	}
}

// report returns a function that takes what a run of the tests returns, compares it
// with the start, and passes it on to the user.
func (p *repair) report(how string) func(TestResult, error) (*TestResult, error) {
	return func(result TestResult, err error) (*TestResult, error) {
		if err != nil {
			return nil, fmt.Errorf("repo: running the tests: %w", err)
		}
		result.How, result.Expected = how, how == ownOnOldCode && result.failsAnew(p.fix.Before)
		result.compare(p.tested.find("", result.Targets))
		if p.issue.OnTest != nil {
			p.issue.OnTest(result)
		}
		return &result, nil
	}
}

// A run in the workspace refuses a wrong patch sooner, and brings lock files up to date.
// Past this time that is not worth a further run.
const slowSuite = 45 * time.Second

// testPatch finds out how the tests fare with the recorded patch.
func (p *repair) testPatch(ctx context.Context) (err error) {
	p.forget()
	s, ok, err := p.selectTests(ctx)
	if !ok {
		return err
	}
	if p.patched != nil && p.fix.Before.Duration > slowSuite { // the clean copy has the last word anyway
		return p.confirmOrAbort(ctx, s)
	}
	// The tests must not pass on the strength of an edit that the patch lacks.
	undone, err := call[[]string](ctx, p.Repo, "snapshot.undo_ignored_edits", nil)
	if err != nil {
		return fmt.Errorf("repo: undoing edits to ignored files: %w", err)
	}
	result, err := p.testWorkspace(ctx, s)
	if err != nil || s.targets != nil && result.cannotRun() && (p.fix.Before.Log == "" || p.fix.Before.cannotRun()) { // the runner was only a guess
		return err
	}
	p.fix.After = result
	if !p.breaksNothing(result) {
		p.objection.text = result.Summary
		if len(undone) > 0 {
			p.objection.text += "\n\nYour edits to " + some(undone) + " were undone first: git ignores such files, so no patch can hold them"
		}
		return nil
	}
	return p.confirmOrAbort(ctx, s)
}

// selectTests returns the tests that judge the patch, if there are any, and sees that
// their result on the starting tree is known.
func (p *repair) selectTests(ctx context.Context) (s selection, ok bool, err error) {
	if p.fix.Patch == "" {
		return s, false, nil
	}
	s, ok, err = p.testsFor(ctx, p.fix.Files)
	if err != nil {
		return s, false, agent.Abort(wrap("repo: running the tests", err))
	}
	p.learnFrom(p.trial.Load())
	if !ok || s.targets == nil {
		return s, ok, nil
	}
	p.stage("running the related tests with and without the patch: %s", strings.Join(s.targets, " "))
	p.fix.Before, err = p.testStart(ctx, s.targets)
	return s, err == nil, wrap("repo: running the tests", err)
}

// testWorkspace runs the tests where the model has worked. If it has just done so
// itself and they passed, that stands until a clean copy confirms it.
func (p *repair) testWorkspace(ctx context.Context, s selection) (*TestResult, error) {
	if seen := p.tested.find(p.fix.Patch, s.targets); seen != nil && seen.byModel && p.patched != nil && p.breaksNothing(seen) {
		return seen, nil
	}
	result, err := p.report("")(p.test(ctx, s))
	if err != nil {
		return nil, err
	}
	c, err := p.changes(ctx) // the tests may have brought a lock file up to date
	if err != nil {
		return nil, err
	}
	p.record(c)
	return result, nil
}

// breaksNothing reports whether a result is a pass, or has only the failures of the start.
func (p *repair) breaksNothing(t *TestResult) bool {
	before := p.fix.Before
	switch {
	case t.Passed || before.Passed:
		return t.Passed
	case t.ran < before.ran || t.failed > before.failed:
		return false
	case len(before.Failures) == 0: // a failure without a name may well be the issue's, if the user chose the tests
		return p.foundTests && len(t.Failures) == 0
	}
	return t.finished() && len(t.Failures) > 0 && len(without(t.Failures, before.Failures)) == 0
}
