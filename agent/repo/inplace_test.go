package repo_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
)

// inPlace returns a function that runs a command through the tools.
func inPlace(t *testing.T, opener sandbox.Opener, dir string) (*repo.InPlace, func(string) string) {
	t.Helper()
	work, err := repo.OpenInPlace(t.Context(), opener, dir, repo.CopyOptions{})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, work.Close()) })
	tools := work.Tools()
	tool := tools[slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Spec().Name == "run_command" })]
	return work, func(command string) string {
		t.Helper()
		args, _ := json.Marshal(map[string]string{"command": command})
		result, err := tool.Call(t.Context(), agent.ToolCall{Args: args})
		testenv.Check(t, err)
		return result.Value.String()
	}
}

func TestInPlaceSyncsChangesBothWays(t *testing.T) {
	eachExecutor(t, func(t *testing.T, opener sandbox.Opener) {
		dir := testrepo.New(t, files{"a": "1", "gone": "", "was/folder": "", "file": "", "old/x": "", ".gitignore": "*.log\nout/\n"})
		files{"old/keep.log": "mine", "logs/a.log": "mine"}.Write(t, dir)
		work, run := inPlace(t, opener, dir)
		equal(t, run(`printf 2 > a; chmod +x a; rm -r gone was file old; printf w > was; mkdir file out logs; ln -s $PWD/a file/link
			touch out/x new.log logs/README ':(odd'; echo '*.tmp' >> .gitignore`), "exit code 0")
		want := files{
			"a": "2", "was": "w", "file/link": "-> ../a", "old/keep.log": "mine", "logs/a.log": "mine", "logs/README": "", ":(odd": "",
			".gitignore": "*.log\nout/\n*.tmp\n",
		}
		if diff := cmp.Diff(want, workTree(t, dir)); diff != "" {
			t.Errorf("the directory (-want +got):\n%s", diff)
		}
		testrepo.Shell(t, dir, "test -x a; printf 3 > a; rm was; mkdir sub; printf 4 > sub/b; echo secret > late.log")
		equal(t, run("cat a sub/b; echo; test ! -e was -a ! -e late.log -a -e out/x"), "34\nexit code 0")
		patch, err := work.Patch(t.Context())
		testenv.Check(t, err)
		contains(t, patch, "+3", "a/gone")
	})
}

func TestInPlaceKeepsSecretsAndGitOutOfReach(t *testing.T) {
	dir := testrepo.New(t, files{".gitignore": "token.json\nsub/*.cfg\n", "sub/a": "", "hooks/pre-push": "#!/bin/sh\n", "scripts/lint": "", "settings": ""})
	files{".env": "secret", "token.json": "secret", "sub/db.cfg": "secret"}.Write(t, dir)
	testrepo.Shell(t, dir, `git remote add origin https://me:secret@localhost/r; git config core.hooksPath hooks; git config include.path ../settings
		ln -s ../scripts/lint hooks/pre-commit`)
	_, run := inPlace(t, local(t), dir)
	before := testrepo.Read(t, dir)
	for command, want := range map[string]string{
		"grep -r secret . " + dir + "; git remote -v":                             "!secret",
		"mkdir -p .git/hooks sub/.git; echo x | tee .git/hooks/a sub/.git/config": "exit code 0",
		"echo x | tee .env token.json sub/db.cfg .envrc":                          ".env (it would replace something that is left out), .envrc (",
		"echo x | tee hooks/post-merge hooks/pre-push":                            "hooks/post-merge (git would run it on the host), hooks/pre-push (",
		"echo x | tee scripts/lint settings .pre-commit-config.yaml":              "scripts/lint (git would run it on the host), settings (",
		"rm -r scripts; ln -s sub scripts":                                        "scripts (git would run it",
		"echo > .gitignore":                                                       "could uncover",
		"rm .gitignore":                                                           "could uncover",
		"echo '!token.json' >> .gitignore":                                        "could uncover",
		"echo '!*' > sub/.gitignore":                                              "could uncover",
	} {
		contains(t, run(command), want)
		if diff := cmp.Diff(before, testrepo.Read(t, dir)); diff != "" {
			t.Fatalf("%s changed the directory:\n%s", command, diff)
		}
	}
	run("ln -s .git door")
	run("rm door; mkdir -p door/hooks; echo x | tee door/planted door/hooks/planted")
	equal(t, testrepo.Shell(t, dir, "find .git -name planted; cat door/planted"), "x\n")
}

func TestInPlaceDeletesNothingThatCodeDidNot(t *testing.T) {
	dir := testrepo.New(t, files{"a": "1", "sub/b": "2"})
	work, run := inPlace(t, local(t), dir)
	testenv.Check(t, os.RemoveAll(work.Dir+"/sub"))
	equal(t, run("cat a sub/b"), "12\nexit code 0")
	equal(t, workTree(t, dir)["sub/b"], "2")
}

func TestInPlaceInPartOfARepositoryOrNone(t *testing.T) {
	above, plain := testrepo.New(t, files{"other": "", "app/a": "", ".gitignore": "token\nscratch/\n"}), t.TempDir()
	files{"token": ""}.Write(t, above+"/app")
	for _, dir := range []string{plain, above + "/scratch"} {
		files{"a": "", "token": "", ".gitignore": "token"}.Write(t, dir)
	}
	for _, dir := range []string{above + "/app", above + "/scratch", plain} {
		_, run := inPlace(t, local(t), dir)
		equal(t, run("ls; echo 1 > b"), "a\nexit code 0")
		equal(t, workTree(t, dir)["b"], "1\n")
	}
	files{"untracked/token": ""}.Write(t, above)
	_, run := inPlace(t, local(t), above+"/untracked")
	equal(t, run("ls"), "exit code 0")
}

func TestInPlaceLosesNoneOfTheUsersWork(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("AGENTSMITH_CACHE", cache)
	dir := testrepo.New(t, files{"a": "1", "committed": "c", ".gitignore": "*.bak\n*.pyc\n"})
	files{"draft": "mine", "pkg/sub/__pycache__/old.pyc": ""}.Write(t, dir)
	_, run := inPlace(t, local(t), dir)

	files{"a": "2", "later": "3"}.Write(t, dir)
	run("git -c user.name=m -c user.email=m@localhost stash -u; git checkout .; git clean -fd")
	equal(t, testrepo.Shell(t, dir, "cat a later"), "23")

	equal(t, run("mkdir -p pkg/sub; touch scratch; mv committed pkg/sub"), "exit code 0")
	equal(t, workTree(t, dir)["pkg/sub/committed"], "c")
	contains(t, run("rm scratch; mv draft draft.bak"), "kept for the user in "+cache)
	equal(t, testrepo.Shell(t, cache, "find . -type f -exec cat {} +; find . -type f | wc -l"), "mine1\n")
}
