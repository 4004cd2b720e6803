package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
)

// check accepts a patch with which the tests pass. Some may fail for reasons of
// their own, so a model that has mended others and stands by its patch ends the run.
func (p *repair) check(ctx context.Context, answer agent.Value) (agent.Value, error) {
	c, err := p.nonEmptyChanges(ctx)
	if err != nil {
		return nil, err
	}
	p.fix.Explanation = "" // that of a refused answer is of another patch
	if said := answer.String(); !strings.Contains(said, "diff --git ") && said != "null" {
		p.fix.Explanation = strings.TrimSpace(said)
	}
	if c.Patch == p.fix.Patch && (p.confirmed.needed || p.partlyMended()) {
		return text(c.Patch), nil
	}
	if err := p.judge(ctx, c); err != nil {
		return nil, err
	}
	switch after := p.fix.After; {
	case after == nil || after.Passed:
		return text(p.fix.Patch), nil
	case p.confirmed.advice != "":
		return nil, fmt.Errorf("%s\n\n%s", after.Summary, joinLines(p.confirmed.advice, c.omissions()))
	case p.partlyMended():
		return nil, fmt.Errorf("%s\n\nThese failed before your change too. Mend them if they belong to the issue; if none does, answer again", after.Summary)
	case len(p.undone) > 0:
		return nil, fmt.Errorf("%s\n\nYour edits to %s were undone first: git ignores such files, so no patch can hold them", after.Summary, some(p.undone))
	default:
		return nil, errors.New(after.Summary)
	}
}

// judge records the changes and how the tests fare with them.
func (p *repair) judge(ctx context.Context, c changes) (err error) {
	p.record(c)
	if !p.hasTests() || c.Patch == "" {
		return nil
	}
	// The tests must not pass on the strength of an edit that the patch lacks.
	if p.undone, err = call[[]string](ctx, p.Repo, "undo_ignored", nil); err != nil {
		return fmt.Errorf("repo: undoing edits to ignored files: %w", err)
	}
	result, err := p.verify(ctx, p.Repo, "")
	if err != nil {
		return err
	}
	if c, err = p.changes(ctx); err != nil { // the tests may have brought a lock file up to date
		return err
	}
	p.record(c)
	if p.fix.After, p.confirmed = result, (confirmation{}); !result.Passed {
		return nil
	}
	if p.confirmed, err = p.confirm(ctx, c.Patch); err != nil {
		p.fix.After = nil
		return agent.Abort(err)
	}
	p.fix.After, p.fix.ChangedTests = cmp.Or(p.confirmed.result, result), p.confirmed.changed
	if p.fix.After.distrust(p.fix.Before) {
		p.confirmed.needed, p.confirmed.advice = true, "The patch must not skip, drop or silence tests. Only if the issue requires it, say why and answer again."
	}
	return nil
}

func (p *repair) record(c changes) {
	if c.Patch != p.fix.Patch {
		p.fix.After, p.fix.ChangedTests, p.confirmed = nil, nil, confirmation{}
	}
	p.fix.Patch, p.fix.Files, p.fix.Omitted = c.Patch, c.Files, c.Omitted
}

// partlyMended reports whether some of the tests that failed now pass, and no
// others fail.
func (p *repair) partlyMended() bool {
	after := p.fix.After
	return after != nil && len(after.Failures) > 0 && len(after.Failures) < len(p.fix.Before.Failures) &&
		!slices.ContainsFunc(after.Failures, func(name string) bool { return !slices.Contains(p.fix.Before.Failures, name) })
}

// salvage collects the patch of a run that ended without one, and tests it if
// nothing broke.
func (p *repair) salvage(ctx context.Context, test bool) error {
	c, err := p.changes(context.WithoutCancel(ctx))
	if err != nil {
		return fmt.Errorf("repo: collecting the patch: %w", err)
	}
	if p.record(c); test && ctx.Err() == nil && p.fix.After == nil {
		return p.judge(ctx, c)
	}
	return nil
}
