package repo

// This file holds the runs of the tests by which a repair judges a patch.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/related"
	"github.com/agentsmith/agentsmith/internal/terminal"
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
	p.stage("running the tests on the starting tree")
	if t := p.trial.Load(); t != nil {
		if t.ends(ctx, maxSuiteWait) {
			p.learnFrom(t)
			return t.err
		}
		p.stage("they go on beside the model")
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
		p.stage("%s, so only the tests nearest to the patch will run", t.why)
	}
	if t.result != nil && p.issue.OnTest != nil {
		shown := *t.result
		shown.How = "on the starting tree"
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
		result.How = how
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

func (p *repair) confirmOrAbort(ctx context.Context, s selection) error {
	if err := p.confirm(ctx, s); err != nil {
		p.forget() // a pass that could not be confirmed is none
		return agent.Abort(err)
	}
	return nil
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
	p.stage("running the nearest tests without the patch and with it: %s", strings.Join(s.targets, " "))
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

const asTheyWere = "as they were before the patch"

// A parted is a patch as three trees of the helper's.
type parted struct {
	Files    []string // in which it changes tests
	Start    string   // none of its changes
	OldTests string   // all but those changes
	OldCode  string   // those changes alone
}

// confirm checks a result of the workspace, where the model may have arranged it.
// It runs the tests as they were, and on a clean copy where one can be made.
func (p *repair) confirm(ctx context.Context, s selection) error {
	r := p.Repo
	if p.patched != nil {
		p.stage("testing the patch on a clean copy")
		clean, err := p.patched(ctx, p.fix.Patch)
		if err != nil {
			return wrap("repo", err)
		}
		defer clean.Close()
		r = clean.Repo
	}
	patch, err := call[parted](ctx, r, "original.part", params{"command": r.options.Test})
	if err != nil {
		return fmt.Errorf("repo: putting the tests back: %w", err)
	}
	var original *TestResult // nil if the patch leaves the tests as they were
	if len(patch.Files) > 0 {
		p.fix.ChangedTests = patch.Files
		original, err = p.report(asTheyWere)(r.testTree(ctx, selection{targets: s.targets, existing: true}, patch.OldTests))
	}
	if err == nil && r != p.Repo {
		p.fix.After, err = p.report("on a clean copy")(r.test(ctx, s))
	}
	if err != nil {
		return err
	}
	whole := *p.fix.After
	p.tested.add(p.fix.Patch, whole)
	p.objection = p.weigh(original)
	// A patch that overrules what a test asserted may be right, and its reviewer wants the proof.
	if original != nil && (p.objection.text == "" || p.objection.debatable && len(original.Broken) > 0) {
		p.fix.Proof, err = p.prove(ctx, r, patch, whole)
	}
	if p.objection.text == "" && err == nil {
		p.objection = p.lastDoubts()
	}
	return err
}

// weigh settles which result counts, that with the whole patch or that with the
// original tests, and objects to a patch that breaks a test or weakens one.
func (p *repair) weigh(original *TestResult) objection {
	weakened := func(advice string) objection {
		return objection{text: p.fix.After.Summary + "\n\n" + advice, debatable: true, failure: ErrTestsChanged}
	}
	switch whole := p.fix.After; {
	case !p.breaksNothing(whole) && original == nil:
		return objection{text: whole.Summary + "\n\nThat is on a clean copy with only the patch applied. " +
			"It lacks what you built, installed or changed outside the patch."}
	case !p.breaksNothing(whole):
		return objection{text: whole.Summary + "\n\nThat is on a clean copy with only the patch applied."}
	case original == nil:
	case !original.Passed && (whole.Passed || !p.breaksNothing(original) || len(without(original.Failures, whole.Failures)) > 0):
		p.fix.After = original
		return weakened("That is with the tests as they were, without your changes to them in " + some(p.fix.ChangedTests) +
			". Mend the code and undo those. Only if the issue requires that a test change, say why and answer again.")
	case whole.Passed && original.Log != "":
		p.fix.After = original
	}
	if p.fix.After.distrust(p.fix.Before) {
		return weakened("The patch must not skip, drop or silence tests. Only if the issue requires it, say why and answer again.")
	}
	return objection{}
}

// lastDoubts objects to a patch that breaks no test, but with which some fail.
func (p *repair) lastDoubts() objection {
	o := objection{debatable: true}
	if !p.fix.After.Passed && !p.foundTests {
		o.failure = ErrTestsFail
	}
	switch proof := p.fix.Proof; {
	case proof != nil && proof.fails():
		o.text = proof.After.Summary + "\n\nThose are your own tests, with your change. Mend them or the code; if they cannot pass here, answer again"
	case p.fix.After.Passed || p.foundTests && p.fix.Proven():
		return objection{}
	default:
		o.text = p.fix.After.Summary + "\n\nThese failed before your change too. Mend them if they belong to the issue; if none does, answer again"
	}
	return o
}

// prove runs the patch's own tests on the old code. They run on the new code last, so
// that what an earlier run has left behind cannot pass for the difference.
func (p *repair) prove(ctx context.Context, r *Repo, patch parted, whole TestResult) (*Proof, error) {
	const onOld = "as the patch has them, on the old code"
	if files := filter(patch.Files, related.IsTest); len(files) > 0 && r.options.RunTests == nil {
		s := selection{targets: files, existing: true}
		before, err := p.report(onOld)(r.testTree(ctx, s, patch.OldCode))
		if err == nil {
			var after *TestResult
			after, err = p.report("as the patch has them, on the new code")(r.test(ctx, s))
			if err == nil && (after.Passed || len(after.Failures) > 0) && after.Log != "" {
				return p.proofOf(ctx, r, patch, *before, *after)
			}
		}
		// The helper does not know the runner, or has guessed it wrongly. A broken sandbox fails again below.
	}
	before, err := p.report(onOld)(r.testTree(ctx, selection{targets: whole.Targets}, patch.OldCode))
	if err != nil {
		return nil, err
	}
	return p.proofOf(ctx, r, patch, *before, whole)
}

// proofOf compares two results of the patch's own tests. What failed at the start is
// none of those, and so is neither proof nor the lack of it.
func (p *repair) proofOf(ctx context.Context, r *Repo, patch parted, before, after TestResult) (*Proof, error) {
	proof, start := &Proof{Before: before}, *p.fix.Before
	changed := without(before.Failures, after.Failures)
	proof.unloaded = len(changed) > 0 && len(filter(changed, loadFailure.MatchString)) == len(changed)
	// The test command may leave these files out, or count others too.
	if !slices.Equal(after.Targets, start.Targets) && (proof.unloaded || len(without(after.Failures, start.Failures)) > 0) {
		var err error
		start, err = r.testTree(ctx, selection{targets: after.Targets, existing: true}, patch.Start)
		if err != nil {
			return nil, fmt.Errorf("repo: running the tests: %w", err)
		}
	}
	after.Broken = without(after.Failures, start.Failures)
	after.Mended = filter(without(changed, start.Failures), func(name string) bool {
		test, _, _ := strings.Cut(name, " ")
		return !strings.Contains(after.Log, "--- SKIP: "+test+" ")
	})
	unnamed := len(before.Failures) == 0 && after.Passed && start.Passed
	seen := !before.Passed && !before.cannotRun() && after.finished() && after.ran >= before.ran && (unnamed || len(after.Mended) > 0)
	if proof.unloaded { // that it now loads does not show that a new test passes
		allSkipped := strings.Contains(after.Log, "--- SKIP: ") && !strings.Contains(after.Log, "--- PASS: ") // Go counts the package
		seen = seen && after.ran > start.ran && !allSkipped
	}
	proof.After, proof.Holds = after, seen && len(after.Broken) == 0
	return proof, nil
}

// distrust fails a result whose exit status its log belies: a test still fails, or
// fewer ran than before the patch. Code can skip a test, or end the runner, with
// no change to any test.
func (t *TestResult) distrust(before *TestResult) bool {
	log := terminal.Render(t.Log)
	named := failuresIn(log)
	switch still := without(named, without(named, before.Failures)); {
	case !t.Passed:
		return false
	case len(still) > 0:
		t.Failures, t.Summary = still, "The command succeeded, but these tests still fail: "+some(still)+"."
	case t.ran < before.ran:
		t.Failures, t.Summary = before.Failures, fmt.Sprintf("Fewer tests ran than before the patch: %d in place of %d.", t.ran, before.ran)
	default:
		return false
	}
	t.Passed, t.Mended, t.Summary = false, nil, joinLines(t.Summary, lastLines(log, 600))
	return true
}
