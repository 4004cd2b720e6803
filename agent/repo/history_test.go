package repo_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Package history has the cases that need no sandbox.
func TestCopyHasThePastAndNothingElse(t *testing.T) {
	eachExecutor(t, func(t *testing.T, opener sandbox.Opener) {
		dir := testrepo.New(t, files{"a": "1\n", ".env": "TOKEN=hush-hush\n"})
		testrepo.Shell(t, dir, `git tag -am one v1; echo 2 >> a; git commit -qam second; git remote add origin https://me:hush@localhost/r
			git checkout -qb later; echo hush > a; git commit -qam hush; git tag v2; git checkout -q main; echo mine > notes`)
		const look = "git describe --tags --dirty; git log --format='%H %s'; git blame -s a; git show v1:a; git branch --show-current"
		want, original := testrepo.Shell(t, dir, look), testrepo.Read(t, dir)

		var stages []string
		options := testedBy("git describe | grep ^v1-1- && grep 3 a")
		options.OnStage = func(stage string) { stages = append(stages, stage) }
		work, w := openCopy(t, opener, dir, options)
		equal(t, w.call("run_command", look+"; git status --short; git remote"), want+"exit code 0")
		contains(t, w.call("run_command", "git log -p --all; git cat-file --batch-all-objects --batch | tr -cd ' -~'; cat "+dir+"/.git/config"),
			"left out of the copy", "!hush")
		contains(t, w.call("run_command", "for dir in $(cat .git/objects/info/alternates); do touch $dir/new && echo written; done"), "!written")
		equal(t, w.call("run_command", "echo 3 >> a; git stash -q; cat a; git stash pop -q; git status --short; echo ours > notes"), "1\n2\n M a\nexit code 0")

		// A file of the model's own outranks the stand-in that has its id.
		equal(t, w.call("run_command", "echo TOKEN=hush-hush > b; git add b; git show :b; git rm -qf b"), "TOKEN=hush-hush\nexit code 0")

		fix, err := work.Repair(t.Context(), agent.Runner{Provider: script(`final_answer("Done.")`)}, repo.Issue{Text: "Bug."})
		testenv.Check(t, err)
		contains(t, fix.Patch, "+3", "-mine", "!.env")
		equal(t, fix.After.How, "on a clean copy")
		equal(t, strings.Join(stages, "; "), "listing the files; copying 2 files; reading the history; starting the sandbox; taking a snapshot of the files")
		if diff := cmp.Diff(original, testrepo.Read(t, dir)); diff != "" {
			t.Errorf("the original changed:\n%s", diff)
		}
	})
}

func TestCopyHasThePastOfASubmodule(t *testing.T) {
	lib := testrepo.New(t, files{"lib.c": "old\n", "a": "", "id_rsa": "hush"})
	dir := testrepo.New(t, files{"a": ""})
	testrepo.Shell(t, dir, "git submodule -q add "+lib+" sub; git commit -qm add; git tag v1; git -C sub tag lib-1")
	_, w := openCopy(t, local(t), dir, repo.CopyOptions{})
	equal(t, w.call("run_command", "git describe --tags --dirty; cd sub; git describe --tags; git log -p | grep hush; echo new | tee a > lib.c; git status --short"),
		"v1\nlib-1\n M a\n M lib.c\nexit code 0")
	contains(t, w.patch(), "a/sub/a", "-old")
}

// The history withholds HEAD's version, which is staged away but still in the work tree.
func TestPatchOfAFileWhoseVersionIsWithheld(t *testing.T) {
	dir := testrepo.New(t, files{"a": "a-well-known-default\n", ".env": "KEY=a-well-known-default"})
	testrepo.Shell(t, dir, "cp a b; echo other > a; git add a; mv b a; touch -d 2020-01-01 a") // git reads a recent file again anyway
	_, w := openCopy(t, local(t), dir, repo.CopyOptions{})
	w.shell("echo more >> a; git checkout -- a; echo new >> a")
	contains(t, w.patch(), " a-well-known-default\n+new")
}

func TestCopyGoesOnWithoutABrokenHistory(t *testing.T) {
	dir := testrepo.New(t, files{"a": ""})
	testrepo.Shell(t, dir, "first=$(git rev-parse HEAD | sed 's|..|&/|'); git commit -qm 2 --allow-empty; git commit -qm 3 --allow-empty; rm -f .git/objects/$first")
	work, w := openCopy(t, local(t), dir, repo.CopyOptions{})
	contains(t, strings.Join(work.Notes, "\n"), "the history is left out: ")
	equal(t, w.call("run_command", "git log --format=%s"), "Starting tree\nexit code 0")
}

func TestPatchOfABinaryFileAppliesUnderSHA256(t *testing.T) {
	dir := t.TempDir()
	testrepo.Shell(t, dir, `git init -q --object-format=sha256; printf 'a\0' > data; git add data; git commit -qm start`)
	_, w := openCopy(t, local(t), dir, repo.CopyOptions{})
	w.shell(`git blame data; printf 'b\0' > data`)
	equal(t, testrepo.Pipe(t, dir, w.patch(), "git apply; cat data"), "b\x00")
}
