package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/internal/terminal"
)

// A confirmation is how a patch fares apart from the model's own workspace.
type confirmation struct {
	// result is nil if there was nothing to learn from another run.
	result *TestResult
	// changed names the files in which the patch changes tests or their settings.
	changed []string
	// needed reports that the tests pass only with those changes.
	needed bool
	// advice tells the model why a result differs from the one that it saw.
	advice string
}

// confirm tests a patch with which the tests pass in the workspace. It does so
// on a clean copy where one can be made, and first with the tests as they were.
func (p *repair) confirm(ctx context.Context, patch string) (c confirmation, err error) {
	r := p.Repo
	if p.clean != nil {
		clean, err := p.clean(ctx)
		if err != nil {
			return c, err
		}
		defer clean.Close()
		if _, err := call[any](ctx, clean.Repo, "apply", map[string]string{"patch": patch}); err != nil {
			return c, fmt.Errorf("repo: applying the patch to a clean copy: %w", err)
		}
		r = clean.Repo
	}
	c.result, c.changed, err = p.originalTests(ctx, r)
	if err != nil || c.result == nil {
		return c, err
	}
	if !c.result.Passed {
		c.advice = "That is on a clean copy with only the patch applied. It lacks what you built, installed or changed outside the patch."
	}
	if len(c.changed) == 0 {
		return c, nil
	}
	whole := p.fix.After
	if r != p.Repo {
		if whole, err = p.verify(ctx, r, "on a clean copy"); err != nil {
			return c, err
		}
	}
	switch {
	case !whole.Passed:
		c.result, c.advice = whole, "That is on a clean copy with only the patch applied."
	case !c.result.Passed:
		c.needed = true
		c.advice = fmt.Sprintf("That is with the tests as they were, without your changes to them in %s. "+
			"Mend the code and undo those. Only if the issue requires that a test change, say why and answer again.", some(c.changed))
	}
	return c, nil
}

// originalTests runs the tests in r as they were at the start, and names the
// files that it had to put back for that. It leaves r as it found it.
func (p *repair) originalTests(ctx context.Context, r *Repo) (result *TestResult, changed []string, err error) {
	found, err := call[struct {
		Files []string
		Whole string
	}](context.WithoutCancel(ctx), r, "restore_tests", map[string]string{"command": r.options.Test})
	if err != nil {
		return nil, nil, fmt.Errorf("repo: putting the tests back: %w", err)
	}
	if len(found.Files) == 0 {
		if r != p.Repo {
			result, err = p.verify(ctx, r, "on a clean copy")
		}
		return result, nil, err
	}
	result, err = p.verify(ctx, r, "as they were before the patch")
	_, undoErr := call[any](context.WithoutCancel(ctx), r, "check_out", map[string]string{"tree": found.Whole})
	return result, found.Files, errors.Join(err, undoErr)
}

// distrust fails a result whose exit status its log belies: a test still fails, or
// fewer ran than before the patch. Code can skip a test, or end the runner, with
// no change to any test.
func (t *TestResult) distrust(before *TestResult) bool {
	log := terminal.Render(t.Log)
	still := slices.DeleteFunc(failuresIn(log), func(name string) bool { return !slices.Contains(before.Failures, name) })
	was, now := testsRun(terminal.Render(before.Log)), testsRun(log)
	switch {
	case !t.Passed:
		return false
	case len(still) > 0:
		t.Failures, t.Summary = still, "The command succeeded, but these tests still fail: "+some(still)+"."
	case now < was:
		t.Failures, t.Summary = before.Failures, fmt.Sprintf("Fewer tests ran than before the patch: %d in place of %d.", now, was)
	default:
		return false
	}
	t.Passed, t.Summary = false, joinLines(t.Summary, lastLines(log, 600))
	return true
}
