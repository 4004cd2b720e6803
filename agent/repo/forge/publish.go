package forge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// ErrRaced says that another run opened a pull request for the issue after
// [Client.Prepare] had found none. [Target.Publish] returns that one with it.
var ErrRaced = errors.New("another run has opened a pull request for this issue meanwhile")

// A run that has pushed is given this long to open its pull request.
const (
	rivalPolls = 4
	rivalPause = 250 * time.Millisecond // doubles
)

// workflows matches what a forge runs on a push, and the folders above that,
// which a patch could replace with links.
var workflows = regexp.MustCompile(`(?i)^\.(github|gitea|forgejo)($|/(workflows|actions)($|/))`)

// Publish pushes commit from the repository in dir, and opens the pull request
// or brings the open one up to date. The commit must follow from the start of the
// work, and from what an earlier run has pushed: no push is forced.
//
// It refuses commits that change CI workflows, which the push would run with the
// repository's secrets. If d is a draft, the pull request becomes a draft before it
// gets the commit. It is an error if the forge does not allow that.
//
// The pull request is returned whenever there is one, even with an error.
func (t *Target) Publish(ctx context.Context, dir, commit string, d Description) (PullRequest, error) {
	err := t.publish(ctx, dir, commit, d)
	if t.Open == nil {
		return PullRequest{}, wrap(err)
	}
	return *t.Open, wrap(err)
}

func (t *Target) publish(ctx context.Context, dir, revision string, d Description) error {
	commit, err := resolve(ctx, dir, revision)
	if err != nil {
		return fmt.Errorf("%s has no commit %q", dir, revision)
	}
	if err := t.checkCommits(ctx, dir, commit); err != nil {
		return err
	}
	want := pull{PullRequest: PullRequest{Draft: d.Draft}, title: d.title(), body: d.body(t.issue)}
	open, err := t.findOpen(ctx) // much can have happened during the work
	if err != nil {
		return err
	}
	if open != nil {
		return t.update(ctx, dir, commit, *open, want)
	}
	return t.open(ctx, dir, commit, want)
}

func (t *Target) checkCommits(ctx context.Context, dir, commit string) error {
	if commit == t.start || !isAncestor(ctx, dir, t.start, commit) {
		return fmt.Errorf("commit %.10s does not build on %.10s, where the work started", commit, t.start)
	}
	// Each commit counts, since a later one that takes a change back still publishes it. What
	// a merge takes from the base does not, but only the whole shows if it has kept an older file.
	g := hostgit.Git{Dir: dir, Settings: []string{"diff.relative=false", "log.showSignature=false", "log.showRoot=true"}}
	var changed []string
	for _, command := range [][]string{
		{"log", "--format=", "--diff-merges=combined", t.start + ".." + commit},
		{"diff-tree", "-r", t.start, commit},
	} {
		names, err := g.List(ctx, "", append(command, "-z", "--name-only", "--no-renames", "--ignore-submodules=none", "--")...)
		if err != nil {
			return err
		}
		changed = append(changed, names...)
	}
	slices.Sort(changed)
	changed = slices.DeleteFunc(slices.Compact(changed), func(name string) bool { return !workflows.MatchString(name) })
	if len(changed) > 0 {
		return fmt.Errorf("the patch changes CI workflows (%s), which a push would run with the repository's secrets: read it, and push it yourself",
			quote(clip.List(changed, 5)))
	}
	return nil
}

// checkPublished fails unless the forge has the start of the work in one of branches.
func (t *Target) checkPublished(ctx context.Context, dir string, tips map[string]string, branches ...string) error {
	for _, name := range branches {
		if ok, err := t.repo.contains(ctx, dir, name, tips[name], t.start); ok || err != nil {
			return err
		}
	}
	return t.errUnpushed(t.Base)
}

// open pushes a new branch, and makes its pull request.
func (t *Target) open(ctx context.Context, dir, commit string, want pull) error {
	tips, err := t.repo.branches(ctx, dir)
	if err != nil {
		return err
	}
	if t.Open != nil { // it has been closed or merged since
		t.Open = nil
		t.Branch, err = freeBranch(t.wanted, tips)
		if err != nil {
			return err
		}
	}
	if err := t.checkPublished(ctx, dir, tips, t.Base); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		if tips[name] == commit && isVariant(name, t.wanted) { // a run got as far as the push
			t.Branch = name
			break
		}
	}
	created, pushErr := t.repo.push(ctx, dir, commit, t.Branch)
	if pushErr != nil {
		tips, _ = t.repo.branches(ctx, dir)
		if tips[t.Branch] == "" {
			return fmt.Errorf("pushing %s to %s: %w", t.Branch, t.repo, pushErr)
		}
	}
	if !created { // of two runs, the one that made the branch goes first
		if rival := t.awaitRival(ctx); rival != nil {
			return t.update(ctx, dir, commit, *rival, want)
		}
		if pushErr != nil && tips[t.Branch] != commit {
			return t.errOvertaken()
		}
	}
	return t.create(ctx, dir, commit, want)
}

func (t *Target) awaitRival(ctx context.Context) *pull {
	for i := 0; i < rivalPolls && wait.For(ctx, rivalPause<<i); i++ {
		if open, _ := t.findOpen(ctx); open != nil {
			return open
		}
	}
	return nil
}

// create makes the pull request for a branch that has been pushed.
func (t *Target) create(ctx context.Context, dir, commit string, want pull) error {
	api := t.repo.api()
	want.Branch, want.Base = t.Branch, t.Base
	made, err := api.create(ctx, want)
	oldest, _ := t.findOpen(ctx)
	switch {
	case err != nil && oldest != nil: // a rival was faster, or only the answer was lost
		return t.update(ctx, dir, commit, *oldest, want)
	case err != nil:
		return explain("the branch "+t.Branch+" is pushed, but its pull request was not opened", err)
	case oldest != nil && oldest.Number < made.Number: // Gitea lets two through at the same moment
		if err := api.close(ctx, made); err != nil {
			return explain("closing the duplicate "+quote(made.URL), err)
		}
		return t.update(ctx, dir, commit, *oldest, want)
	case want.Draft && !made.Draft:
		if err := api.close(ctx, made); err != nil {
			return explain("closing "+quote(made.URL)+", which should have been a draft", err)
		}
		return fmt.Errorf("the branch %s is pushed, but %s has no drafts, so its pull request was closed again", t.Branch, t.repo)
	}
	t.adopt(made)
	return nil
}

// update adds commit to an open pull request, and makes that what is wanted.
func (t *Target) update(ctx context.Context, dir, commit string, open, want pull) error {
	known := t.Open != nil && t.Open.Number == open.Number
	t.adopt(open)
	tips, err := t.repo.branches(ctx, dir)
	if err != nil {
		return err
	}
	if !isAncestor(ctx, dir, tips[t.Branch], commit) {
		if known {
			return t.errOvertaken()
		}
		return ErrRaced
	}
	if err := t.checkPublished(ctx, dir, tips, t.Base, t.Branch); err != nil {
		return err
	}
	// An unproven commit is never in a pull request that is ready, not even for a moment.
	if want.Draft {
		if err := t.setDraft(ctx, &open, true); err != nil {
			return explain("nothing was pushed, since "+t.Open.URL+" cannot be made a draft", err)
		}
	}
	if _, err := t.repo.push(ctx, dir, commit, t.Branch); err != nil {
		if now, _ := t.repo.branches(ctx, dir); now != nil && now[t.Branch] != tips[t.Branch] {
			return t.errOvertaken()
		}
		return fmt.Errorf("pushing %s to %s: %w", t.Branch, t.repo, err)
	}
	open.title, open.body = want.title, want.body
	if err := t.repo.api().edit(ctx, open); err != nil {
		return explain("the commit is pushed, but the text of "+t.Open.URL+" is as it was", err)
	}
	return explain("the commit is pushed, but "+t.Open.URL+" is still a draft", t.setDraft(ctx, &open, want.Draft))
}

func (t *Target) setDraft(ctx context.Context, open *pull, draft bool) error {
	if open.Draft == draft {
		return nil
	}
	open.Draft = draft
	if err := t.repo.api().setDraft(ctx, *open); err != nil {
		return err
	}
	t.Open.Draft = draft
	return nil
}

func (t *Target) errOvertaken() error {
	return fmt.Errorf("someone else or another run has pushed to %s on %s, so nothing was pushed: that would need a force push", t.Branch, t.repo)
}
