package repo_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
)

func openCopy(t *testing.T, opener sandbox.Opener, dir string, options repo.CopyOptions) (*repo.Copy, *fixture) {
	t.Helper()
	work, err := repo.OpenCopy(t.Context(), opener, dir, options)
	testenv.Check(t, err)
	t.Cleanup(func() {
		testenv.Check(t, work.Close())
		if _, err := os.Stat(work.Dir); err == nil {
			t.Errorf("%s is left behind", work.Dir)
		}
	})
	return work, &fixture{work.Repo, t, work.Sandbox, work.Dir}
}

func testedBy(command string) repo.CopyOptions {
	return repo.CopyOptions{Options: repo.Options{Test: command}}
}

func TestCopy(t *testing.T) {
	eachExecutor(t, func(t *testing.T, opener sandbox.Opener) {
		dir := testrepo.New(t, files{"a": "old\n", "gone": "", ".gitignore": "build/\n.env\n", "build/tracked": "t\n"})
		testrepo.Shell(t, dir, "git submodule -q add "+testrepo.New(t, files{"lib.c": "old\n"})+" sub; git commit -qm private; rm gone")
		files{"a": "dirty\n", "untracked": "", "build/out": "", ".env": "KEY=1", "id_rsa": "", "test.key": "", "data/big": ""}.Write(t, dir)
		original := testrepo.Read(t, dir)

		work, w := openCopy(t, opener, dir, repo.CopyOptions{Include: []string{"test.key"}, Exclude: []string{"data"}})
		equal(t, strings.Join(slices.Sorted(maps.Keys(workTree(t, work.Dir))), " "),
			".gitignore .gitmodules a build/tracked sub/lib.c test.key untracked")
		contains(t, strings.Join(work.Notes, "\n"), "secret: .env, id_rsa", "git ignores it: build/out")
		equal(t, w.call("run_command", "git log --all --format=%s; git status --short; git remote"), "Uncommitted changes\nprivate\nstart\nexit code 0")

		contains(t, w.call("write_file", "id_rsa", "mine"), "will not be in the patch")
		w.shell("echo fixed | tee a sub/lib.c build/tracked build/out; mkdir locked; touch locked/x; chmod 555 locked")
		patch := w.patch()
		contains(t, patch, "-dirty", "sub/lib.c", "build/tracked", "!build/out", "!id_rsa")
		if diff := cmp.Diff(original, testrepo.Read(t, dir)); diff != "" {
			t.Errorf("the original changed:\n%s", diff)
		}
		equal(t, testrepo.Pipe(t, dir, patch, "git apply; cat sub/lib.c"), "fixed\n")
		_, err := work.Commit(t.Context(), repo.Commit{Branch: "fix", Patch: patch})
		if err == nil || !strings.Contains(err.Error(), "submodule (sub/lib.c)") {
			t.Errorf("got %v", err)
		}
	})
}

func TestCopyOfSubdirectoryAndLinkedWorkTree(t *testing.T) {
	dir := testrepo.New(t, files{"it's here/a": "a\n", "top": ""})
	linked := t.TempDir() + "/linked tree"
	testrepo.Shell(t, dir, "git worktree add -q -b side '"+linked+"'")
	work, w := openCopy(t, local(t), linked+"/it's here", testedBy("grep b a && test -e ../top"))
	model := script(`edit_file("it's here/a", "a", "b"); final_answer("Done.")`)
	_, err := work.Repair(t.Context(), agent.Runner{Provider: model}, repo.Issue{Text: "Bug."})
	testenv.Check(t, err)
	contains(t, model.Requests()[0].Messages[1].Text, "in the directory it's here.")
	_, err = work.Commit(t.Context(), repo.Commit{Branch: "fix", Message: "m", Patch: w.patch()})
	testenv.Check(t, err)
	equal(t, testrepo.Shell(t, dir, `git show "fix:it's here/a"`), "b\n")
}

func TestCopyRefusesBadInput(t *testing.T) {
	dir := testrepo.New(t, files{"file": ""})
	for path, want := range map[string]string{t.TempDir(): "not a git repository", dir + "/none": "no such file", dir + "/file": "not a directory"} {
		if _, err := repo.OpenCopy(t.Context(), local(t), path, repo.CopyOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestRepositoryWithoutACommit(t *testing.T) {
	dir := t.TempDir()
	testrepo.Shell(t, dir, "git init -q; touch draft.txt")
	work, w := openCopy(t, local(t), dir, repo.CopyOptions{})
	equal(t, w.call("list_files"), "draft.txt")
	contains(t, fmt.Sprint(work.CheckBranch(t.Context(), "fix")), "the repository has no commit to branch from")
}

func TestCommit(t *testing.T) {
	dir := testrepo.New(t, files{"a": "a\n", "gone": "x\n", "notes": "", "run": "#!/bin/sh\n"})
	testrepo.Shell(t, dir, "git config core.autocrlf true; rm a; git checkout -q a; echo staged > notes; git add notes; touch todo")
	work, w := openCopy(t, local(t), dir, testedBy("grep b a"))
	w.call("edit_file", "a", "a", "b")
	w.shell("rm gone; echo new > new; echo true >> run")
	before := testrepo.Read(t, dir)
	hash, err := work.Commit(t.Context(), repo.Commit{Branch: "fix/it", Message: "Subject\n\nBody\n", Patch: w.patch()})
	testenv.Check(t, err)
	after := testrepo.Read(t, dir)
	for name, content := range before {
		equal(t, after[name], content)
	}
	equal(t, testrepo.Shell(t, dir, "git rev-parse fix/it; git show fix/it:a; git diff --name-status main fix/it; git log --format=%s fix/it"),
		hash+"\nb\nM\ta\nD\tgone\nA\tnew\nM\trun\nSubject\nstart\n")
	contains(t, testrepo.Shell(t, dir, "git ls-tree fix/it run"), "100755")
	for name, want := range map[string]string{"main": "already", "fix": "already", "main/x": "already", "a b": "not a valid", "-f": "not a valid", "": "not a valid"} {
		if err := work.CheckBranch(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", name, err, want)
		}
	}
}

func TestCommitAfterTheCopyIsGone(t *testing.T) {
	dir, options := testrepo.New(t, files{"a": "a\n"}), testedBy("grep b a")
	options.TempDir = t.TempDir()
	work, w := openCopy(t, local(t), dir, options)
	contains(t, work.Dir, options.TempDir)
	w.call("edit_file", "a", "a", "b")
	commit := repo.Commit{Branch: "fix", Message: "Fix", Patch: w.patch()}
	base, err := work.Base(t.Context(), commit.Patch)
	testenv.Check(t, err)
	testenv.Check(t, work.Close())
	testrepo.Shell(t, dir, "echo later > a; git commit -qam later")
	testrepo.Shell(t, dir, "git config status.showUntrackedFiles wrong") // git status fails, and is not needed
	_, err = repo.CommitOn(t.Context(), dir, base, commit)
	testenv.Check(t, err)
	equal(t, testrepo.Shell(t, dir, "git log --format=%s fix; git show fix:a; cat a"), "Fix\nstart\nb\nlater\n")
	later := strings.TrimSpace(testrepo.Shell(t, dir, "git rev-parse main"))
	_, err = repo.CommitOn(t.Context(), dir, base, repo.Commit{Message: "Again", Patch: commit.Patch, Revises: later, RevisedBase: later})
	contains(t, fmt.Sprint(err), "would undo other commits")
	_, err = repo.CommitOn(t.Context(), testrepo.New(t, files{"other": ""}), base, commit)
	contains(t, fmt.Sprint(err), "no longer has the commit")
}

// Git finds such files unchanged, although a checkout would end their lines otherwise.
func TestCommitOfFilesSavedWithOtherLineEnds(t *testing.T) {
	dir := testrepo.New(t, files{"crlf": "a\r\nz\r\n", "lf": "a\nz\n", ".gitattributes": "crlf text=auto\nlf text eol=crlf\n"})
	work, w := openCopy(t, local(t), dir, repo.CopyOptions{})
	w.shell("sed -i s/a/b/ crlf lf")
	_, err := work.Commit(t.Context(), repo.Commit{Branch: "fix", Patch: w.patch()})
	testenv.Check(t, err)
	equal(t, testrepo.Shell(t, dir, "git show fix:crlf fix:lf"), "b\nz\nb\nz\n")
}

// Hooks and filters may be named by a path in the work tree, which a patch can fill.
func TestCommitRunsNothingFromThePatch(t *testing.T) {
	mark := t.TempDir() + "/ran"
	for _, c := range []struct{ setting, file string }{
		{"core.hooksPath hooks", "hooks/post-index-change"},
		{"filter.tidy.clean 'sh tidy'", "tidy"},
	} {
		dir := testrepo.New(t, files{"a": "a\n"})
		testrepo.Shell(t, dir, "git config "+c.setting)
		work, w := openCopy(t, local(t), dir, repo.CopyOptions{})
		files{c.file: "#!/bin/sh\necho >'" + mark + "'\n", ".gitattributes": "* filter=tidy\n"}.Write(t, work.Dir)
		_, err := work.Commit(t.Context(), repo.Commit{Branch: "fix", Patch: w.patch()})
		testenv.Check(t, err)
		if os.Remove(mark) == nil {
			t.Errorf("%s ran on the host", c.file)
		}
	}
}

func TestCommitRefusesAFilteredFile(t *testing.T) {
	dir := testrepo.New(t, files{"a": "a\n", ".gitattributes": "a filter=crypt\n"})
	testrepo.Shell(t, dir, "git config filter.crypt.clean cat")
	work, w := openCopy(t, local(t), dir, repo.CopyOptions{})
	w.call("edit_file", "a", "a", "b")
	if _, err := work.Commit(t.Context(), repo.Commit{Branch: "fix", Patch: w.patch()}); err == nil || !strings.Contains(err.Error(), "a through a filter") {
		t.Errorf("got %v", err)
	}
}

func TestCommitRefusesWhatDependsOnUncommittedWork(t *testing.T) {
	testenv.Long(t)
	for _, c := range []struct{ dirt, want string }{
		{"echo >> a", "builds on uncommitted work in a"},
		{"git rm -q --cached a; git commit -qm untrack", "builds on uncommitted work in a"},
		{"echo ok > helper", "tests fail without the uncommitted work in helper"},
		{"echo ok > untracked", "tests fail without the uncommitted work in untracked"},
	} {
		dir := testrepo.New(t, files{"a": "a\n", "helper": ""})
		testrepo.Shell(t, dir, c.dirt)
		work, w := openCopy(t, local(t), dir, testedBy("grep -qs ok helper untracked"))
		w.call("edit_file", "a", "a", "b")
		if _, err := work.Commit(t.Context(), repo.Commit{Branch: "fix", Patch: w.patch()}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", c.dirt, err)
		}
		equal(t, testrepo.Shell(t, dir, "git branch"), "* main\n")
	}
}

// In a container, the virtualenv's packages are lent to the image's Python.
func TestCopyUsesTheVirtualenv(t *testing.T) {
	eachExecutor(t, func(t *testing.T, opener sandbox.Opener) {
		dir := testrepo.New(t, files{"lib/shop.py": "price = 1\n", ".gitignore": ".venv\n"})
		testrepo.Shell(t, dir, testenv.Python(t)+` -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages)
			echo "$PWD/lib" > $site/shop.pth; echo 'tax = 10' > $site/taxes.py
			printf '#!%s\nimport shop, taxes; print(shop.price + taxes.tax)\n' "$PWD/.venv/bin/python" > .venv/bin/bill; chmod +x .venv/bin/bill`)
		original := testrepo.Read(t, dir)
		_, w := openCopy(t, opener, dir, repo.CopyOptions{})
		w.call("edit_file", "lib/shop.py", "1", "2")
		equal(t, w.call("run_command", "bill && .venv/bin/python .venv/bin/bill"), "12\n12\nexit code 0")
		contains(t, w.call("run_command", `python -c 'import taxes; open(taxes.__file__, "a").write("#")'`), "exit code")
		contains(t, w.patch(), "!.venv")
		if diff := cmp.Diff(original, testrepo.Read(t, dir)); diff != "" {
			t.Errorf("the original changed:\n%s", diff)
		}
	})
}

func TestAVirtualenvOfTheRepositoryOpensNothingOfTheHost(t *testing.T) {
	host := t.TempDir()
	files{"key": "secret", "lib/key": "secret"}.Write(t, host)
	for script, home := range map[string]string{"git add -A": host + "/bin", "true": "/usr/bin"} {
		dir := testrepo.New(t, files{"a.py": ""})
		testrepo.Shell(t, dir, "mkdir -p .venv/bin; echo 'home = "+home+"' > .venv/pyvenv.cfg; ln -s "+host+"/key .venv/bin/python; "+script)
		_, w := openCopy(t, local(t), dir, repo.CopyOptions{})
		contains(t, w.call("run_command", "cat "+host+"/key "+host+"/lib/key"), "exit code 1", "!secret")
	}
}
