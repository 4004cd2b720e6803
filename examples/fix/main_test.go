package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestMain(m *testing.M) {
	if os.Getenv(maintest.Variable) == "" { // so that no run is saved among the user's own
		cache, _ := os.MkdirTemp("", "cache")
		defer os.RemoveAll(cache)
		os.Setenv("AGENTSMITH_CACHE", cache)
	}
	maintest.Main(m, main)
}

type files = testrepo.Files

var contains = testrepo.Contains

// command returns the program in dir, with a model that runs steps.
func command(t *testing.T, dir string, steps []string, args ...string) (*exec.Cmd, *providertest.Script) {
	model := providertest.New()
	for _, step := range steps {
		model.Say(maintest.Step(step))
	}
	cmd := maintest.Command(t, slices.Concat(maintest.Model(t, model), []string{"--repo", dir}, args)...)
	return cmd, model
}

// succeed runs cmd, which must leave dir exactly as it was.
func succeed(t *testing.T, cmd *exec.Cmd, dir string) (patch, log string) {
	t.Helper()
	before := testrepo.Read(t, dir)
	patch, log, status := maintest.Run(t, cmd)
	if status != 0 {
		t.Fatalf("exit status %d:\n%s", status, log)
	}
	if diff := cmp.Diff(before, testrepo.Read(t, dir)); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
	return patch, log
}

var (
	greeting = files{"greeting": "Helo\n"}
	respell  = `edit_file("greeting", "Helo", "Hello")`
	answer   = `final_answer("A letter was missing.")`
)

func TestWaysToGiveTheIssue(t *testing.T) {
	dir, saved := testrepo.New(t, greeting), t.TempDir()
	files{"my issue.md": "\xff\xfeT\x00y\x00p\x00\xf6\x00 \x00h\x00e\x00r\x00e\x00"}.Write(t, saved)
	for _, args := range [][]string{{"Typö here"}, {"--issue", "Typö here"}, {"--issue", saved + "/my issue.md"}, {"--issue", "-"}, {}} {
		cmd, model := command(t, dir, []string{respell + "\n" + answer}, args...)
		if len(args) == 0 || args[len(args)-1] == "-" {
			cmd.Stdin = strings.NewReader("\ufeffTypö here\r\n")
		}
		patch, log := succeed(t, cmd, dir)
		contains(t, model.Requests()[0].Messages[1].Text, "<issue>\nTypö here\n</issue>")
		contains(t, patch, "+Hello")
		contains(t, log, "accepted: the fix is NOT proven (the patch is untested)", "tokens in", " s, local")
	}
}

func TestBranch(t *testing.T) {
	dir := testrepo.New(t, greeting)
	files{"untracked": ""}.Write(t, dir)
	cmd, _ := command(t, dir, []string{respell + "\n" + answer}, "A typo", "--test", "grep Hello greeting", "--branch", "typo")
	if _, log, status := maintest.Run(t, cmd); status != 0 || strings.Contains(log, "uncommitted") {
		t.Fatal(log)
	}
	contains(t, testrepo.Shell(t, dir, "git show typo; git status -sb"), "    A letter was missing\n", "+Hello", "## main\n", "! M ")

	files{"greeting": "Helo\nthere\n"}.Write(t, dir)
	cmd, _ = command(t, dir, []string{respell + "\n" + answer}, "A typo", "--branch", "second")
	patch, log, status := maintest.Run(t, cmd)
	if status != 1 || !strings.Contains(log, "uncommitted work in greeting") || !strings.Contains(patch, "+Hello") {
		t.Errorf("status %d, patch %q:\n%s", status, patch, log)
	}
	beforeTheModel, _, _ := strings.Cut(log, "edit_file")
	contains(t, beforeTheModel, "you have uncommitted changes in greeting. If the patch touches or needs them, no branch can be made")
}

func TestUnsolvedIssueKeepsItsPatchAndMakesNoBranch(t *testing.T) {
	dir, output := testrepo.New(t, greeting), filepath.Join(t.TempDir(), "fix.patch")
	cmd, _ := command(t, dir, []string{`edit_file("greeting", "Helo", "Hullo")` + "\n" + answer},
		"A typo", "--test", "grep Hello greeting", "--max-iterations", "1", "--branch", "typo", "--output", output)
	_, log := succeed(t, cmd, dir)
	contains(t, log, "NOT accepted", "the limit on steps (--max-iterations)", "the tests fail with and without the patch", "not made")
	patch, _ := os.ReadFile(output)
	contains(t, string(patch), "+Hullo")
}

func TestBadInputSpendsNoToken(t *testing.T) {
	dir := testrepo.New(t, greeting)
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{nil, 2, "the issue is empty"},
		{[]string{"Bug", "--issue", "x"}, 2, "not both"},
		{[]string{"Bug", "here"}, 2, `unexpected argument "here"`},
		{[]string{"Bug", "--test", "true", "--no-test"}, 2, "not both"},
		{[]string{"Bug", "--env", "GITHUB_TOKEN"}, 2, "does not go into a sandbox"},
		{[]string{"Bug", "--pr"}, 1, "origin"},
		{[]string{"Bug", "--repo", "file://" + dir, "--branch", "b"}, 2, "would be lost"},
		{[]string{"--issue", "https://github.com/o/r/pull/3"}, 1, "pull request"},
		{[]string{"--continue"}, 1, "no run is saved for " + dir},
		{[]string{"--continue", "20270101-000000-000aaa"}, 1, "there is no run"},
		{[]string{"20270101-000000-000aaa"}, 2, "add --continue"},
		{[]string{"--continue", "keep", "it"}, 2, "in quotes"},
		{[]string{"--continue", "--issue", "x"}, 2, "reuses the earlier run's issue"},
		{[]string{"Bug", "--test-timeout", "0"}, 2, "--test-timeout"},
		{[]string{"--issue", "my issue.md"}, 1, "my issue.md"},
		{[]string{"Bug", "--repo", t.TempDir()}, 1, "not a git repository"},
		{[]string{"Bug", "--branch", "main"}, 1, "branch main already"},
		{[]string{"Bug", "--output", dir}, 1, "directory"},
		{[]string{"Bug", "--exclude", "["}, 1, "not a valid glob"},
		{[]string{"Bug", "--test", "no-such-runner"}, 1, "cannot run"},
	} {
		cmd, model := command(t, dir, nil, c.args...)
		if _, log, status := maintest.Run(t, cmd); status != c.status || !strings.Contains(log, c.want) || len(model.Requests()) > 0 {
			t.Errorf("%q: status %d after %d requests:\n%s", c.args, status, len(model.Requests()), log)
		}
	}
}

func TestAttach(t *testing.T) {
	dir := testrepo.New(t, greeting)
	cmd, model := command(t, dir, []string{respell + "\n" + answer}, "See the picture.", "--attach", testimage.File(t, testimage.New("typo.png", 4000, 100)))
	_, log := succeed(t, cmd, dir)
	contains(t, log, "Image: typo.png, 2000×50")
	contains(t, model.Requests()[0].Messages[1].Text, "[Attached: typo.png]")
}
