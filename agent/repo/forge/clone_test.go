package forge_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestCloneKeepsAPasswordToItself(t *testing.T) {
	w, _ := onGitHub(t, "")
	p := w.newProject(t, w.PrivateRepo)
	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE", trace) // shows every command line
	clone := func(login string) (string, error) {
		dir := t.TempDir()
		return dir, open(t, forge.Config{Repo: strings.Replace(p.CloneURL, "://", "://"+login, 1)}, w.env("")).Clone(t.Context(), dir)
	}
	for _, login := range []string{"ann:" + w.ann.Token + "@", w.ann.Token + "@"} {
		dir, err := clone(login)
		testenv.Check(t, err)
		testrepo.Contains(t, testrepo.Read(t, dir)[".git/config"], p.CloneURL, "!"+w.ann.Token)
	}
	_, err := clone("ann:mistyped@")
	wantError(t, err, p.CloneURL, "refuses the login", "!mistyped")
	_, err = clone("")
	wantError(t, err, "set GITHUB_TOKEN")
	commands, err := os.ReadFile(trace)
	testenv.Check(t, err)
	testrepo.Contains(t, string(commands), "git clone", "!"+w.ann.Token, "!mistyped", "!Basic")
}

func TestCloneOfAFileURL(t *testing.T) {
	t.Parallel()
	client, dir := open(t, forge.Config{Repo: "file://" + testrepo.New(t, testrepo.Files{"a": "1"})}, nil), t.TempDir()
	testenv.Check(t, client.Clone(t.Context(), dir))
	equal(t, testrepo.Read(t, dir)["a"], "1")
	wantError(t, client.Clone(t.Context(), dir), "not empty")
}

func TestUpdateFollowsARewrittenBranch(t *testing.T) {
	t.Parallel()
	source := testrepo.New(t, testrepo.Files{"a": "1"})
	testrepo.Shell(t, source, "git branch feat")
	client, dir := open(t, forge.Config{Repo: "file://" + source}, nil), t.TempDir()
	testenv.Check(t, client.Clone(t.Context(), dir))
	testrepo.Shell(t, dir, "git branch mine")
	testrepo.Shell(t, source, "git branch -m feat feat/x && git branch -m trunk && printf 2 >a && git commit -qam amended --amend")
	testenv.Check(t, client.Update(t.Context(), dir))
	equal(t, testrepo.Shell(t, dir, "cat a; git show mine:a"), "21")
}

func TestCloneThroughTheUsersSSHCommand(t *testing.T) {
	source, dir := testrepo.New(t, testrepo.Files{"a": "1", "ssh": "#!/bin/sh\nexec sh -c \"$2\"\n"}), t.TempDir()
	t.Setenv("GIT_SSH_COMMAND", filepath.Join(source, "ssh"))
	t.Setenv("GIT_SSH_VARIANT", "simple")
	testenv.Check(t, open(t, forge.Config{Repo: "git@127.0.0.1:" + source}, nil).Clone(t.Context(), dir))
	equal(t, testrepo.Read(t, dir)["a"], "1")
}

func TestCloneEndsWithItsContext(t *testing.T) {
	t.Parallel()
	w, _ := onGitHub(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	w.Intercept(t, func(http.ResponseWriter, *http.Request) bool {
		cancel()
		<-t.Context().Done()
		return true
	})
	err := open(t, forge.Config{Repo: w.URL + "/ann/shop.git"}, nil).Clone(ctx, t.TempDir())
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestSubmodules(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	w, _ := onGitHub(t, "")
	other, _ := onGitHub(t, "")
	library := testrepo.New(t, testrepo.Files{"lib.py": "x"})
	w.Repo(t, w.ann, "open", library)
	w.PrivateRepo(t, w.ann, "secret", library)
	dir := testrepo.New(t, nil)
	for name, url := range map[string]string{
		"open": "../open.git", "secret": "../secret.git", "local": library, "file": "file://" + library, "ext": "ext::false",
		"far": other.Repo(t, other.ann, "far", library).CloneURL,
	} {
		testrepo.Shell(t, dir, fmt.Sprintf(`git config -f .gitmodules submodule.%[1]s.path %[1]s; git config -f .gitmodules submodule.%[1]s.url %s
			git update-index --add --cacheinfo 160000,$(git -C %s rev-parse HEAD),%[1]s`, name, url, library))
	}
	testrepo.Shell(t, dir, "git add .gitmodules; git commit -qm modules")
	for url, want := range map[string]string{
		w.Repo(t, w.ann, "public", dir).CloneURL:         "open/lib.py\n",
		w.PrivateRepo(t, w.ann, "private", dir).CloneURL: "open/lib.py\nsecret/lib.py\n",
	} {
		clone, notes := t.TempDir(), ""
		client := open(t, forge.Config{Repo: url, Notify: func(note string) { notes += note }}, w.env(w.ann.Token))
		testenv.Check(t, client.Clone(t.Context(), clone))
		equal(t, testrepo.Shell(t, clone, "ls */lib.py; git status --short"), want)
		testrepo.Contains(t, notes, "submodule far is left out", "submodule local is left out", "!submodule open")
	}
	equal(t, other.Tokens(), nil)
}
