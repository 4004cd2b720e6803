package forge

// This file finds out before the work whether, and where, a pull request can be made.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

const (
	branchPrefix = "agentsmith/"
	maxPullPages = 200
)

// Work describes a repair that is about to begin.
type Work struct {
	Dir    string // the local repository, or a directory in it
	Start  string // the commit that the work builds on; HEAD by default
	Text   string // the issue's text, if it has no URL; the same text finds the same pull request
	Branch string // the default is agentsmith/issue-NUMBER
}

// A PullRequest describes an open pull request.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Branch string `json:"branch"`
	Base   string `json:"base"`
	Draft  bool   `json:"draft"`
}

// A Target is where the pull request for an issue goes.
type Target struct {
	Base   string       // the branch to merge into
	Branch string       // the branch to push, which gets a suffix if its name is taken
	Open   *PullRequest // the one that a run has opened for this issue, or nil
	Tip    string       // the commit that Open's branch is at

	repo   *repository
	start  string
	wanted string // Branch without a suffix
	issue  issueRef
}

// An issueRef is how a pull request speaks of its issue.
type issueRef struct {
	key      string // names its branch, and marks its body
	text     string // such as #12; empty for an issue on no forge
	closable bool
}

// Prepare checks that a pull request can be made, so that nothing is spent in
// vain: there is a token, it may push, and the forge's base branch contains the
// commit that the work starts from, so that none of the user's own commits is
// published. The base is the checked-out branch, its upstream or the default
// branch, whichever is the first to contain that commit.
//
// It changes nothing on the forge. It may fetch objects into the local
// repository, but moves no ref there.
func (c *Client) Prepare(ctx context.Context, work Work) (_ *Target, err error) {
	defer func() { err = wrap(err) }()
	repo := c.home
	switch {
	case repo == nil:
		return nil, errors.New("Config.PullRequest is not set")
	case c.tracker == nil && strings.TrimSpace(work.Text) == "":
		return nil, errors.New("an issue without a URL needs its Work.Text")
	}
	start, err := resolve(ctx, work.Dir, cmp.Or(work.Start, "HEAD"))
	if err != nil {
		return nil, fmt.Errorf("%s is not a git repository with the commit %s", work.Dir, cmp.Or(work.Start, "HEAD"))
	}
	defaultBranch, err := repo.checkAccess(ctx)
	if err != nil {
		return nil, err
	}
	t := &Target{repo: repo, start: start, issue: c.issueRef(ctx, work.Text)}
	t.wanted = cmp.Or(work.Branch, branchPrefix+t.issue.key)
	if err := (hostgit.Git{Dir: work.Dir}).CheckBranchName(ctx, t.wanted); err != nil {
		return nil, err
	}
	// The branches come first: one that a racing run pushes later is then not given a suffix.
	tips, err := repo.branches(ctx, work.Dir)
	if err != nil {
		return nil, err
	}
	open, err := t.findOpen(ctx)
	if err != nil {
		return nil, err
	}
	if open != nil {
		t.adopt(*open)
		t.Tip = tips[t.Branch]
		return t, nil
	}
	t.Base, err = t.chooseBase(ctx, work.Dir, defaultBranch, tips)
	if err != nil {
		return nil, err
	}
	t.Branch, err = freeBranch(t.wanted, tips)
	if err != nil {
		return nil, err
	}
	// The API tells what the user may do. Only git tells what the token may.
	if _, err := repo.push(ctx, work.Dir, start, t.Branch, "--dry-run"); err != nil && !strings.HasPrefix(err.Error(), "[rejected]") {
		return nil, fmt.Errorf("%s may not push to %s: %w", repo.site.variable(), repo, err)
	}
	return t, nil
}

func (r *repository) checkAccess(ctx context.Context) (defaultBranch string, err error) {
	if !r.site.logIn(ctx) {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("a pull request on %s needs a token; %s", r, r.site.advice))
	}
	switch d, err := r.describe(ctx); {
	case err != nil:
		return "", err
	case d.closed:
		return "", fmt.Errorf("%s takes no pull requests: it is archived, a mirror, or has them turned off", r)
	case d.readOnly:
		return "", fmt.Errorf("%s may not push to %s: its owner can only read there", r.site.variable(), r)
	default:
		return d.defaultBranch, nil
	}
}

func (c *Client) issueRef(ctx context.Context, text string) issueRef {
	if c.tracker == nil {
		return issueRef{key: fmt.Sprintf("issue-%.4x", sha256.Sum256([]byte(strings.TrimSpace(text))))}
	}
	sameSite := *c.tracker.site.web == *c.home.site.web
	if sameSite && !c.tracker.is(c.home) {
		_, _ = c.tracker.describe(ctx) // it may be the same under a former name
	}
	if c.tracker.is(c.home) {
		return issueRef{fmt.Sprintf("issue-%d", c.number), fmt.Sprintf("#%d", c.number), true}
	}
	// The repository has issues of its own with such numbers.
	key := strings.ToLower(strings.ReplaceAll(fmt.Sprintf("%s-%s-issue-%d", c.tracker.owner, c.tracker.name, c.number), ".", "-"))
	if sameSite {
		return issueRef{key, fmt.Sprintf("%s#%d", c.tracker.fullName(), c.number), true}
	}
	return issueRef{key, c.issueURL(), false}
}

// findOpen returns the oldest open pull request that a run has made for the issue, or nil.
func (t *Target) findOpen(ctx context.Context) (oldest *pull, err error) {
	for page := 1; page <= maxPullPages; {
		pulls, next, err := t.repo.api().openPulls(ctx, page)
		if err != nil {
			return nil, explain("listing the pull requests of "+t.repo.String(), err)
		}
		for _, p := range pulls {
			// Anyone can name a fork's branch or write a body, but few can push here.
			ours := !p.fromFork && (isVariant(p.Branch, branchPrefix+t.issue.key) || signedFor(p.body) == t.issue.key)
			if ours && (oldest == nil || p.Number < oldest.Number) {
				oldest = &p
			}
		}
		if len(pulls) == 0 || next <= page {
			return oldest, nil
		}
		page = next
	}
	return nil, fmt.Errorf("%s has too many open pull requests to look through", t.repo)
}

func (t *Target) adopt(p pull) {
	p.URL = quote(p.URL)
	t.Open, t.Base, t.Branch = &p.PullRequest, p.Base, p.Branch
}

func (t *Target) chooseBase(ctx context.Context, dir, defaultBranch string, tips map[string]string) (string, error) {
	g := hostgit.Git{Dir: dir}
	current, _ := g.Line(ctx, "branch", "--show-current") // none if HEAD is detached
	upstream, _ := g.Line(ctx, "config", "--get", "branch."+current+".merge")
	for _, name := range []string{current, strings.TrimPrefix(upstream, "refs/heads/"), defaultBranch} {
		if ok, err := t.repo.contains(ctx, dir, name, tips[name], t.start); ok || err != nil {
			return name, err
		}
	}
	return "", t.errUnpushed(defaultBranch)
}

func (t *Target) errUnpushed(base string) error {
	return fmt.Errorf("the work starts from commit %.10s, which is not in %s on %s, and a pull request would publish it: "+
		"push your commits first, or check out a branch that has no unpushed commits", t.start, base, t.repo)
}

// freeBranch returns wanted, with the first suffix from -2 on that it needs to be new.
func freeBranch(wanted string, tips map[string]string) (string, error) {
	taken := map[string]bool{}
	for name := range tips {
		if strings.HasPrefix(wanted, name+"/") {
			return "", fmt.Errorf("git cannot have a branch %s beside the forge's branch %s: name another", wanted, name)
		}
		for ; name != "."; name = path.Dir(name) { // nor a branch a beside a/b
			taken[name] = true
		}
	}
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	return name, nil
}

// isVariant reports whether [freeBranch] could have made name of wanted.
func isVariant(name, wanted string) bool {
	suffix, ok := strings.CutPrefix(name, wanted+"-")
	return name == wanted || ok && suffix != "" && strings.Trim(suffix, "0123456789") == ""
}
