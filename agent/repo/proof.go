package repo

// This file finds out whether a patch's own tests show its fix.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/related"
)

// prove runs the patch's own tests on the old code. They run on the new code last, so
// that what an earlier run has left behind cannot pass for the difference.
func (p *repair) prove(ctx context.Context, r *Repo, patch parted, whole TestResult) (*Proof, error) {
	if files := filter(patch.Files, related.IsTest); len(files) > 0 && r.options.RunTests == nil {
		s := selection{targets: files, existing: true}
		before, err := p.report(ownOnOldCode)(r.testTree(ctx, s, patch.OldCode))
		if err == nil {
			var after *TestResult
			after, err = p.report(ownOnNewCode)(r.test(ctx, s))
			if err == nil && (after.Passed || len(after.Failures) > 0) && after.Log != "" {
				return p.proofOf(ctx, r, patch, *before, *after)
			}
		}
		// The helper does not know the runner, or has guessed it wrongly. A broken sandbox fails again below.
	}
	before, err := p.report(ownOnOldCode)(r.testTree(ctx, selection{targets: whole.Targets}, patch.OldCode))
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
