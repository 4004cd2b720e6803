package main

// This file hands a fix over: as a patch or JSON, as a branch, and as a pull request.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/show"
)

// notAccepted is the exit status under --strict.
const notAccepted = 3

// finish saves, shows and hands over the fix, even of a run that failed. An issue left
// unsolved is no error of the program's.
func (j *job) finish(ctx context.Context, work *repo.Copy, fix repo.Fix, failure error) (err error) {
	j.record.Verdict = fix.Verdict(failure, cli.Limit(fix.Run))
	j.saveFix(fix)
	j.showEnd(work, fix, failure)
	if failure != nil && !errors.Is(failure, agent.ErrNoAnswer) {
		err = failure
	}
	if j.strict && failure != nil {
		j.Status = notAccepted
	}
	result := j.resultOf(work, fix, failure)
	crashed := err != nil
	if (!crashed || fix.Patch != "") && (!j.json || j.patch.Path != "") {
		j.patch.Partial = failure != nil
		if writeErr := j.patch.WriteAll([]byte(fix.Patch)); writeErr != nil {
			err = errors.Join(err, fmt.Errorf("writing the patch: %w", writeErr))
		}
	}
	switch {
	case crashed:
	case j.pullRequest:
		err = errors.Join(err, j.propose(ctx, work, fix, failure, &result))
	case j.branch != "":
		err = errors.Join(err, j.commit(ctx, work, fix, failure, &result))
	}
	j.showNext(fix.Run, failure)
	return errors.Join(err, j.print(result, err))
}

// noteUncommitted warns, before the model is paid, of changes that can keep a patch from being committed.
func (j *job) noteUncommitted(ctx context.Context) {
	entries, err := hostgit.Git{Dir: j.dir}.List(ctx, "", "status", "-z", "--no-renames", "--untracked-files=no")
	if err != nil || len(entries) == 0 { // the commit makes its own checks
		return
	}
	names := lo.Map(entries, func(entry string, _ int) string { return entry[len("XY "):] })
	row("Note", "you have uncommitted changes in %s. If the patch touches or needs them, no %s can be made. To avoid that, press Ctrl-C and commit or stash them",
		clip.List(names, 8), lo.Ternary(j.pullRequest, "pull request", "branch"))
}

func (j *job) commit(ctx context.Context, work *repo.Copy, fix repo.Fix, failure error, result *result) error {
	if failure != nil {
		row("Branch", "not made, since no fix was accepted")
		return nil
	}
	hash, err := j.makeCommit(ctx, work, repo.Commit{Branch: j.branch, Message: fix.Message(j.issue), Patch: fix.Patch})
	if err != nil {
		return err
	}
	j.record.Branch, j.record.Commit, result.Branch, result.Commit = j.branch, hash, j.branch, hash
	j.save()
	row("Branch", "%s, at %.12s", j.branch, hash)
	return nil
}

// propose opens a pull request for a patch that the model stands by, or brings the open one up to date.
func (j *job) propose(ctx context.Context, work *repo.Copy, fix repo.Fix, failure error, result *result) error {
	if failure != nil && !errors.Is(failure, repo.ErrTestsChanged) && !errors.Is(failure, repo.ErrTestsFail) {
		row("PR", "nothing was pushed, since there is no finished patch")
		return nil
	}
	hash, err := j.makeCommit(ctx, work, repo.Commit{Message: forge.Defuse(fix.Message(j.issue)), Patch: fix.Patch})
	if err != nil {
		return err
	}
	j.record.Pushed = append(j.record.Pushed, hash) // first, since a push can succeed where the rest fails
	j.save()
	j.showStage("pushing the patch")
	description := forge.Description{
		Title: fix.Subject, Cause: fix.Cause, Change: fix.Change, Command: work.TestCommand, Tests: fix.Evidence(),
		Cost:  show.Total(j.record.Spent(), len(fix.Run.History())),
		Draft: !result.Proven,
	}
	if failure != nil {
		description.Why = j.record.Verdict
	}
	pull, err := j.target.Publish(ctx, j.dir, hash, description)
	if pull.URL != "" {
		result.PullRequest = &pull
		showPullRequest(pull, "")
	}
	if err != nil {
		return err
	}
	result.Branch, result.Commit = pull.Branch, hash
	return nil
}

// makeCommit makes a commit, as a revision if there is an earlier one, and notes what it builds on.
func (j *job) makeCommit(ctx context.Context, work *repo.Copy, commit repo.Commit) (string, error) {
	commit.Revises = j.revises()
	commit.RevisedBase = j.record.Bases[commit.Revises]
	hash, err := work.Commit(ctx, commit)
	if err == nil {
		j.record.Bases = lo.Assign(j.record.Bases, map[string]string{hash: j.record.Start})
	}
	return hash, err
}

// revises returns the commit of an earlier run that this run's will go on top of, or "".
func (j *job) revises() string {
	switch {
	case j.pullRequest:
		return j.target.Tip
	case j.branch != "" && j.branch == j.record.Branch:
		return j.record.Commit
	}
	return ""
}

// isProposed reports whether the issue has a pull request that this run could not add to.
func (j *job) isProposed() bool {
	return j.target != nil && j.target.Open != nil && !slices.Contains(j.record.Pushed, j.target.Tip)
}

func (j *job) showProposed() error {
	open := j.target.Open
	if len(j.record.Pushed) > 0 {
		return fmt.Errorf("someone else, or a later run, has pushed to %s. Continue that run, or start one with the branch %s checked out and without --pr",
			open.URL, open.Branch)
	}
	if j.strict && open.Draft {
		j.Status = notAccepted
	}
	showPullRequest(*open, " is open already, so nothing was done. To revise it, continue the run that made it")
	return j.print(result{Status: "open_already", PullRequest: open}, nil)
}
