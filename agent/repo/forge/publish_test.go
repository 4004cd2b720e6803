package forge_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestBase(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	w, hub := onGitHub(t, "")
	p := w.project(t)
	p.env = w.env(hub.WorkflowToken(w.ann))
	release := p.fix(t, "HEAD", 2)
	p.Git(t, p.dir, "push -q $URL "+release+":refs/heads/release")
	// The forge is ahead of the clone.
	ahead := t.TempDir()
	p.Git(t, ahead, "clone -q $URL .; git commit -qm ahead --allow-empty; git push -q")
	for _, c := range []struct{ script, want string }{
		{"true", "main"},
		{"git checkout -qb topic", "main"},
		{"git checkout -qb release " + release, "release"},
		{"git checkout -qb mine; git config branch.mine.merge refs/heads/release", "release"},
		{"git checkout -q --detach main", "main"},
	} {
		testrepo.Shell(t, p.dir, c.script)
		refs := testrepo.Shell(t, p.dir, "git for-each-ref")
		equal(t, p.prepare(t).Base, c.want)
		equal(t, testrepo.Shell(t, p.dir, "git for-each-ref"), refs)
	}
	testrepo.Shell(t, p.dir, "git checkout -q main; git commit -qm private --allow-empty")
	_, err := p.tryPrepare(t, forge.Work{})
	wantError(t, err, "would publish it", "push your commits first")
	_, err = p.tryPrepare(t, forge.Work{Start: "HEAD^"})
	testenv.Check(t, err)

	for branch, want := range map[string]string{"a..b": "not a valid name", "-x": "not a valid name", "release/fix": "beside the forge's branch release"} {
		_, err = p.tryPrepare(t, forge.Work{Start: "HEAD^", Branch: branch})
		wantError(t, err, want)
	}
	p.env = w.env(hub.WorkflowToken(w.bob))
	_, err = p.tryPrepare(t, forge.Work{Start: "HEAD^"})
	wantError(t, err, "GITHUB_TOKEN may not push", "denied to bob")
	equal(t, len(p.Branches(t)), 2)
}

func TestIssuesFromElsewhere(t *testing.T) {
	t.Parallel()
	w, _ := onGitHub(t, "")
	p := w.project(t)
	commit := p.fix(t, "HEAD", 2)
	// The user's hooks do not run, and their settings send nothing more.
	testrepo.Files{".git/hooks/pre-push": "#!/bin/sh\nexit 1\n"}.Write(t, p.dir)
	testrepo.Shell(t, p.dir, "git config push.followTags true; git tag -am private private")

	p.issue = ""
	_, err := p.tryPrepare(t, forge.Work{})
	wantError(t, err, "needs its Work.Text")
	target, err := p.tryPrepare(t, forge.Work{Text: "The total is wrong.", Branch: "main"})
	testenv.Check(t, err)
	pull := p.publish(t, target, commit, proven)
	equal(t, pull.Branch, "main-2")
	testrepo.Contains(t, p.onlyOpen(t).Body, "!Fixes", "!Refs")
	testrepo.Contains(t, p.Git(t, p.dir, "ls-remote $URL"), "!private")
	target, err = p.tryPrepare(t, forge.Work{Text: "The total is wrong.\n"})
	testenv.Check(t, err)
	equal(t, target.Open, &pull)

	p.issue = w.project(t).issue
	equal(t, p.publish(t, p.prepare(t), commit, proven).Branch, "agentsmith/ann-shop2-issue-1")
	testrepo.Contains(t, p.Pulls(t)[1].Body, "Fixes ann/shop2#1\n")
}

func TestCommitsThatAreNotPushed(t *testing.T) {
	t.Parallel()
	w, _ := onGitHub(t, "")
	p := w.project(t)
	target := p.prepare(t)
	refused := func(commit, want string) {
		t.Helper()
		_, err := target.Publish(t.Context(), p.dir, commit, proven)
		wantError(t, err, want)
	}
	for _, name := range []string{".github/workflows/ci.yml", ".github/actions/a/run.sh", ".Gitea/workflows/é.yml", ".forgejo/workflows", ".github"} {
		refused(p.commit(t, "HEAD", "CI", testrepo.Files{name: "x"}), "changes CI workflows ("+name)
	}
	added := p.commit(t, "HEAD", "CI", testrepo.Files{"a": "x", ".github/workflows/ci.yml": "x"})
	refused(strings.TrimSpace(testrepo.Shell(t, p.dir, "git commit-tree -m undo HEAD^{tree} -p "+added)), "changes CI workflows")
	refused("HEAD", "does not build on")
	refused("--all", "has no commit")
	equal(t, len(p.Branches(t)), 1)
	p.publish(t, target, p.commit(t, "HEAD", "Docs", testrepo.Files{".github/CONTRIBUTING.md": "x"}), proven)
}

func TestABaseThatHasChangedItsWorkflows(t *testing.T) {
	t.Parallel()
	w, _ := onGitHub(t, "")
	p := w.project(t)
	first := p.fix(t, "HEAD", 2)
	pull := p.publish(t, p.prepare(t), first, unproven)
	testrepo.Files{".github/workflows/ci.yml": "new"}.Write(t, p.dir)
	testrepo.Shell(t, p.dir, "git add -A; git commit -qm CI")
	p.Git(t, p.dir, "push -q $URL main")
	merge := func(tree string) string {
		return strings.TrimSpace(testrepo.Shell(t, p.dir, "git commit-tree -m Revise -p HEAD -p "+first+" "+tree+"^{tree}"))
	}
	target, revised := p.prepare(t), p.fix(t, "HEAD", 3)
	edited := merge(p.commit(t, revised, "CI", testrepo.Files{".github/workflows/ci.yml": "other"}))
	for _, commit := range []string{merge(first), edited, p.commit(t, edited, "Undo", testrepo.Files{".github/workflows/ci.yml": "new"})} {
		_, err := target.Publish(t.Context(), p.dir, commit, proven)
		wantError(t, err, "changes CI workflows (.github/workflows/ci.yml)")
	}
	commit := merge(revised)
	p.publish(t, target, commit, proven)
	equal(t, p.Branches(t)[pull.Branch], commit)
}

func TestWithoutDrafts(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	w, hub := onGitHub(t, "")
	hub.DisableDrafts()
	p := w.project(t)
	first := p.fix(t, "HEAD", 2)
	_, err := p.prepare(t).Publish(t.Context(), p.dir, first, unproven)
	wantError(t, err, "is pushed, but", "Draft pull requests are not supported")
	equal(t, len(p.Pulls(t)), 0)

	// The branch that was left is at the commit, and is used.
	target := p.prepare(t)
	pull := p.publish(t, target, first, proven)
	equal(t, pull.Branch, "agentsmith/issue-1")
	got, err := target.Publish(t.Context(), p.dir, p.fix(t, first, 3), unproven)
	wantError(t, err, "nothing was pushed", "cannot be made a draft")
	equal(t, []any{got, p.Branches(t)[pull.Branch]}, []any{pull, first})

	// A server that does not know the flag ignores it.
	p.ClosePull(t, pull.Number)
	w.Intercept(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/pulls") {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(`"draft"`), []byte(`"other"`))))
		}
		return false
	})
	_, err = target.Publish(t.Context(), p.dir, p.fix(t, first, 4), unproven)
	wantError(t, err, "agentsmith/issue-1-2", "has no drafts")
	equal(t, p.Pulls(t)[1].State, "closed")
}

func TestARivalAtTheLastMoment(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for _, branch := range []string{"agentsmith/issue-1", "agentsmith/issue-1-2"} { // GitHub refuses a duplicate only of the first
		w, _ := onGitHub(t, "")
		p := w.project(t)
		target, commit := p.prepare(t), p.fix(t, "HEAD", 2)
		w.Intercept(t, func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls") {
				p.Git(t, p.dir, "push -q $URL "+commit+":refs/heads/"+branch)
				p.Call(t, w.ann, "POST", "/pulls", map[string]string{"title": "Rival", "head": branch, "base": "main"}, nil)
			}
			return false
		})
		equal(t, p.publish(t, target, commit, proven).Number, 2)
		equal(t, p.onlyOpen(t).Number, 2)
	}
}

func TestAShallowCloneAndALaterPage(t *testing.T) {
	t.Parallel()
	w, _ := onGitHub(t, "")
	p := w.project(t)
	p.Git(t, p.dir, "commit -qm second --allow-empty; git push -q $URL main")
	p.dir = t.TempDir()
	p.Git(t, p.dir, "clone -q --depth 1 $URL .") // as in CI
	pull := p.publish(t, p.prepare(t), p.fix(t, "HEAD", 2), proven)
	w.Intercept(t, func(rw http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("page") != "1" {
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "page=2", "page=1", 1)
			return false
		}
		rw.Header().Set("Link", fmt.Sprintf(`<%s/?page=2>; rel="next"`, w.API))
		fmt.Fprintf(rw, `[{"number": 9, "head": {"ref": "agentsmith/issue-12", "repo": {"full_name": %q}}}]`, p.FullName)
		return true
	})
	equal(t, p.prepare(t).Open, &pull)
}
