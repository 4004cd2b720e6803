package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

var sums = files{
	"calc.py":      "def add(a, b):\n    return a - b\n",
	"test_calc.py": "import unittest, calc\nclass T(unittest.TestCase):\n    def test_zero(self): self.assertEqual(calc.add(0, 0), 0)\n    def test_old(self): self.fail()\n",
}

const (
	mendSums = `edit_file("calc.py", "a - b", "a + b")` + "\n"
	testSums = `edit_file("test_calc.py", "    def test_old", "    def test_add(self): self.assertEqual(calc.add(1, 2), 3)\n    def test_old")` + "\n"
	explain  = `final_answer("Make add add, for @bob\n\nCause: It subtracted. Fixes #2.\nChange: It adds.")`
)

// onForge returns the program in an empty directory, with a forge's variables.
func onForge(t *testing.T, env []string, steps []string, args ...string) (*exec.Cmd, *providertest.Script) {
	model := providertest.New()
	for _, step := range steps {
		model.Say(maintest.Step(step))
	}
	cmd := maintest.Command(t, slices.Concat(maintest.Model(t, model), args, []string{"--no-locate"})...)
	cmd.Env = append(cmd.Env, env...)
	return cmd, model
}

// testPullRequest takes an issue to a draft, is run again, and makes it ready with feedback.
func testPullRequest(t *testing.T, site *testforge.Forge, variables func(token string) []string, before func()) {
	alice, cache := site.User(t, "alice"), t.TempDir()
	site.User(t, "bob")
	remote := site.PrivateRepo(t, alice, "sums", testrepo.New(t, sums))
	comments := append(slices.Repeat([]string{"Me too."}, 104), "It began last week.") // two pages or more
	issue := remote.Issue(t, alice, "add is wrong", "It gives -1.", comments...)
	remote.Issue(t, alice, "Another", "")
	env, args := append(variables(alice.Token), "AGENTSMITH_CACHE="+cache), []string{"--issue", issue, "--repo", remote.CloneURL, "--pr"}

	const snoop = `print(run_command("env; cat .git/config; git remote -v"))`
	cmd, model := onForge(t, env, []string{snoop, mendSums + explain, explain}, args...)
	before()
	first, log := asJSON(t, cmd, 0)
	contains(t, lastPrompt(model), "It gives -1.", "It began last week.", "!"+remote.CloneURL)
	saved, err := os.ReadFile(cache + "/repairs/" + first.Run + ".json")
	testenv.Check(t, err)
	contains(t, lastPrompt(model)+log+string(saved), "!"+alice.Token)
	pulls := remote.Pulls(t)
	if len(pulls) != 1 || !pulls[0].Draft || pulls[0].State != "open" || pulls[0].URL != first.PullRequest.URL || pulls[0].Head.SHA != first.Commit {
		t.Fatalf("an unproven patch gave %+v\n%s", pulls, log)
	}

	cmd, model = onForge(t, env, nil, args...)
	second, _ := asJSON(t, cmd, 0)
	if second.Status != "open_already" || second.PullRequest.URL != pulls[0].URL || len(model.Requests()) > 0 {
		t.Errorf("a second run gave %+v", second)
	}

	cmd, _ = onForge(t, env, []string{testSums + explain}, "--continue", first.Run, "Add a test.", "--pr", "--strict")
	third, log := asJSON(t, cmd, 0)
	pulls = remote.Pulls(t)
	if len(pulls) != 1 || pulls[0].Draft || len(remote.Branches(t)) != 2 {
		t.Fatalf("a proven patch gave %+v\n%s", pulls, log)
	}
	body := strings.NewReplacer(`\`, "", "\u200b", "|").Replace(pulls[0].Title + "\n" + pulls[0].Body)
	contains(t, body, "Make add add", "It subtracted.", "It adds.", "Before the patch: failed", "Fails before, passes after: ", "test_add",
		"Already failing before the patch: ", "4 steps", "Fixes #1", "!#2", "!@bob")
	history := remote.Git(t, t.TempDir(), "clone -q $URL . && git log --format='%P %B' origin/agentsmith/issue-1")
	contains(t, history, first.Commit+" Make add add", "!#2", "!@bob")
	contains(t, remote.Branches(t)["agentsmith/issue-1"], third.Commit)

	cmd, model = onForge(t, env, nil, "--continue", first.Run, "--pr")
	if _, log, status := maintest.Run(t, cmd); status != 1 || !strings.Contains(log, "a later run, has pushed") || len(model.Requests()) > 0 {
		t.Errorf("an overtaken run gave status %d:\n%s", status, log)
	}
}

func TestPullRequestOnGitea(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	testPullRequest(t, testforge.Gitea(t, ""), func(token string) []string { return []string{"GITEA_TOKEN=" + token} }, func() {})
}

func TestPullRequestOnGitHub(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	hub := testforge.GitHub(t, "")
	variables := func(token string) []string {
		return []string{"GITHUB_TOKEN=" + token, "GITHUB_API_URL=" + hub.API, "GITEA_TOKEN=not-for-github"}
	}
	testPullRequest(t, hub.Forge, variables, func() { hub.Limit(testforge.Secondary, time.Second) })
	contains(t, strings.Join(hub.Tokens(), " "), "!not-for-github")
}
