package repo

// This file checks a patch where the model cannot have arranged the result.

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/related"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

// A parted is a patch as three trees of the helper's.
type parted struct {
	Files    []string // in which it changes tests
	Added    []string // those of Files that are new, and hold no settings
	Start    string   // none of its changes
	OldTests string   // all but those changes
	OldCode  string   // those changes alone
}

// confirmOrAbort ends the run if the confirmation breaks.
func (p *repair) confirmOrAbort(ctx context.Context, s selection) error {
	if err := p.confirm(ctx, s); err != nil {
		p.forget() // a pass that could not be confirmed is none
		return agent.Abort(err)
	}
	return nil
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
		p.fix.testFiles, p.fix.ChangedTests = patch.Files, without(patch.Files, filter(patch.Added, related.IsTest))
		original, err = p.report(originalTests)(r.testTree(ctx, selection{targets: s.targets, existing: true}, patch.OldTests))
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
		return weakened("That is with the original tests, without your changes to them in " + some(p.fix.testFiles) +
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
		t.Failures, t.Summary = before.Failures, fmt.Sprintf("Fewer tests ran than before the patch: %d instead of %d.", t.ran, before.ran)
	default:
		return false
	}
	t.Passed, t.Mended, t.Summary = false, nil, joinLines(t.Summary, lastLines(log, 600))
	return true
}
