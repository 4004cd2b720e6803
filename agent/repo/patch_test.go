package repo_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
)

func workTree(t *testing.T, dir string) files {
	tree := testrepo.Read(t, dir)
	maps.DeleteFunc(tree, func(name, _ string) bool { return strings.Contains("/"+name, "/.git/") })
	return tree
}

func TestPatchRebuildsTheTree(t *testing.T) {
	start := files{
		"a": "a\n", "gone": "gone\n", "moved": "moved\n", "tool": "x\n", "file": "f\n", "dir/x": "x\n", "kept.log": "a\n",
		".gitignore": "*.log\n", ".gitattributes": "a -diff\n",
	}
	each(t, start, repo.Options{}, func(t *testing.T, w *fixture) {
		equal(t, w.patch(), "")
		w.shell(`printf b >> a; git -c safe.directory='*' -c user.name=m -c user.email=m@m commit -qam one
			rm gone; mv moved 'new näme'; chmod +x tool; ln -s a link; touch empty; echo b >> kept.log
			rm -r file dir; mkdir file; echo x > file/x; echo d > dir; printf '\211PNG\0\1' > logo.png
			git init -q nested; echo n > nested/n; rm -rf .git`)
		patch, fresh := w.patch(), testrepo.New(t, start)
		contains(t, patch, "new mode 100755", "+b\n\\ No newline at end of file\n")
		testrepo.Pipe(t, fresh, patch, "git apply")
		if diff := cmp.Diff(workTree(t, w.dir), workTree(t, fresh)); diff != "" {
			t.Error(diff)
		}
		equal(t, w.call("get_patch"), patch)
	})
}

func TestPatchLeavesOutArtifacts(t *testing.T) {
	dir := testrepo.New(t, files{"a.py": "x = 1\n", "mode": "", "dirty": "a\n", ".gitignore": "build/\n"})
	testrepo.Shell(t, dir, "chmod +x mode; echo b > dirty; echo u > untracked; mkdir -p build stale/__pycache__; touch build/old stale/__pycache__/m.pyc")
	w := open(t, local(t), dir, repo.Options{})
	w.shell(`python3 -m compileall -q a.py; cp /bin/true prog; touch a.py.orig; head -c 5000000 /dev/zero > big
			mkdir target; touch target/CACHEDIR.TAG target/out; echo new > build/old`)
	equal(t, w.patch(), "")
	_, err := w.Check(t.Context(), nil)
	if err == nil {
		t.Fatal("an empty patch was accepted")
	}
	contains(t, err.Error(), "no file is changed", "prog (a build product)", "big (new, and over", "target/out")

	w.shell("echo > .gitignore; echo m > stale/m.py")
	answer, err := w.Check(t.Context(), nil)
	testenv.Check(t, err)
	contains(t, answer.String(), "a/.gitignore", "stale/m.py", "!build/old", "!prog")
	testrepo.Pipe(t, dir, w.call("get_patch"), "git apply --reverse --check")
}

func TestPatchOfPlainDirectoryAndSubmodule(t *testing.T) {
	w := open(t, local(t), t.TempDir(), repo.Options{})
	w.call("write_file", "a", "a\n")
	contains(t, w.patch(), "+++ b/a")

	dir := testrepo.New(t, nil)
	testrepo.Shell(t, dir, "git submodule -q add "+testrepo.New(t, files{"lib.c": "old\n"})+" sub; git commit -qm sub")
	w = open(t, local(t), dir, repo.Options{})
	contains(t, w.call("search_code", "old"), "sub/lib.c:1")
	contains(t, w.call("edit_file", "sub/lib.c", "old", "new"), "!Warning")
	w.call("write_file", "sub/more.c", "more\n")
	contains(t, w.patch(), "--- a/sub/lib.c", "+new", "+more")
}

func TestWhatTestsWriteIsNotInThePatch(t *testing.T) {
	options := repo.Options{Test: "echo run >> report.xml; echo run >> tracked.db; cp source lock"}
	w := open(t, local(t), testrepo.New(t, files{"tracked.db": "", "source": "a\n", "lock": "a\n"}), options)
	contains(t, w.call("run_tests"), "passed")
	equal(t, w.patch(), "")
	w.call("edit_file", "source", "a", "b")
	w.call("run_tests")
	contains(t, w.patch(), "a/source", "a/lock", "!report.xml", "!tracked.db")
	w.call("write_file", "report.xml", "mine\n")
	contains(t, w.patch(), "+mine")
}

func TestRestoreUndoesHiddenTests(t *testing.T) {
	options := repo.Options{
		Test:    "test ! -e t/new || exit 9; echo hidden > t/new; echo hidden > t/old; rm t/gone; cat code",
		Restore: true,
	}
	w := open(t, local(t), testrepo.New(t, files{"t/old": "old\n", "t/gone": "gone\n", "code": "bug\n"}), options)
	w.shell("echo fixed > code; echo mine > t/old")
	before := w.patch()
	contains(t, w.call("run_tests"), "passed", "fixed")
	contains(t, w.call("run_tests"), "passed", "fixed")
	equal(t, w.patch(), before)
	equal(t, w.file("t/old"), "mine\n")
}

func TestInterruptedTestsLeaveNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	dir := testrepo.New(t, files{"a": "a\n"})
	w := open(t, local(t), dir, repo.Options{Restore: true, RunTests: func(ctx context.Context) (repo.TestResult, error) {
		files{"a": "hidden\n", "b": "hidden\n"}.Write(t, dir)
		cancel()
		return repo.TestResult{}, ctx.Err()
	}})
	if _, err := w.Test(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	equal(t, w.patch(), "")
}

func TestTestsThatHang(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, nil), repo.Options{Test: "sleep 30", TestTimeout: 200 * time.Millisecond})
	result, err := w.Test(t.Context())
	if err != nil || result.Passed || result.Status != sandbox.TimedOut {
		t.Errorf("got %+v, %v", result, err)
	}
}
