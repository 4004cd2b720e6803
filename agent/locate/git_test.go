//go:build linux

package locate_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// builders index a directory in each way that knows of git.
func builders(t *testing.T, dir string, o locate.Options) map[string]*locate.Index {
	t.Helper()
	box, err := rlimit.Open(t.Context(), sandbox.Config{Workspace: dir})
	testenv.Check(t, err)
	t.Cleanup(func() { box.Close() })
	onHost, err := locate.BuildDir(t.Context(), dir, o)
	testenv.Check(t, err)
	inBox, err := locate.BuildWorkspace(t.Context(), box, o)
	testenv.Check(t, err)
	return map[string]*locate.Index{"BuildDir": onHost, "BuildWorkspace": inBox}
}

// twins has two files that only a commit's message tells apart.
func twins(t *testing.T) string {
	dir := testrepo.New(t, testrepo.Files{"app/a.go": "package p\nfunc one() {}\n", "app/b.go": "package p\nfunc two() {}\n"})
	testrepo.Shell(t, dir, "echo >>app/b.go; git commit -qam 'Stop the flicker on resize'; git commit -q --allow-empty --allow-empty-message -m ''")
	return dir
}

func TestHistoryFindsWhatTheCodeDoesNotSay(t *testing.T) {
	dir := twins(t)
	for root, want := range map[string]string{dir: "app/b.go", dir + "/app": "b.go"} {
		indexes := builders(t, root, locate.Options{})
		if root != dir {
			delete(indexes, "BuildWorkspace") // its sandbox cannot read the repository above it
		}
		for name, index := range indexes {
			found := find(t, locate.Locator{}, index, "It flickers")
			if len(found.Files) != 1 || found.Files[0].Path != want || !strings.Contains(found.String(), "commits that resemble") || index.Stats().Commits != 1 {
				t.Errorf("%s gave %+v and\n%s", name, index.Stats(), found)
			}
		}
	}
	for name, index := range builders(t, dir, locate.Options{NoHistory: true}) {
		if found := find(t, locate.Locator{}, index, "It flickers"); len(found.Files) > 0 {
			t.Errorf("%s without history gave\n%s", name, found)
		}
	}
}

func TestABareCloneIsRefused(t *testing.T) {
	if _, err := locate.BuildDir(t.Context(), twins(t)+"/.git", locate.Options{}); err == nil || !strings.Contains(err.Error(), "bare clone") {
		t.Error(err)
	}
}

func TestHistoryEndsAtItsCommit(t *testing.T) {
	dir := twins(t)
	history, err := locate.ReadHistory(t.Context(), dir, "HEAD~2")
	testenv.Check(t, err)
	index, err := locate.Build(t.Context(), os.DirFS(dir), locate.Options{History: history})
	testenv.Check(t, err)
	if found := find(t, locate.Locator{}, index, "It flickers"); len(found.Files) > 0 {
		t.Errorf("a later commit gave\n%s", found)
	}
	if _, err := locate.ReadHistory(t.Context(), dir, "--output=x"); err == nil {
		t.Error("an option passed for a commit")
	}
}

func TestHistoryRunsNothingThatSettingsName(t *testing.T) {
	dir, mark := twins(t), t.TempDir()+"/ran"
	testrepo.Shell(t, dir, `printf '#!/bin/sh\ntouch `+mark+`\n' >.git/run; chmod +x .git/run; echo '* diff=x' >.gitattributes
		for name in gpg.program diff.external diff.x.textconv core.pager; do git config $name "$PWD/.git/run"; done; git config log.showSignature true
		git update-ref HEAD $(git cat-file commit HEAD~ | sed '/^committer/a gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----' | git hash-object -wt commit --stdin)`)
	index, err := locate.BuildDir(t.Context(), dir, locate.Options{})
	testenv.Check(t, err)
	if _, err := os.Stat(mark); err == nil || index.Stats().Commits != 1 {
		t.Errorf("the program ran, or the history is lost: %+v", index.Stats())
	}
}

func TestEveryBuildIgnoresWhatGitDoes(t *testing.T) {
	files := testrepo.Files{
		".gitignore":     "\uFEFF# a comment\r\n/out/\r\n*.gen.go\r\n!keep.gen.go\r\nlogs/**\r\n!logs/kept.go\r\n{a,b}.go\r\n**/tmp/x.go \r\nfile.go/\r\n\\#*\r\n",
		"sub/.gitignore": "/own.go\n!b.gen.go\ndeep/*.go\n",
	}
	all := strings.Fields(`a.go out/a.go sub/out/a.go a.gen.go keep.gen.go sub/b.gen.go logs/a.go logs/kept.go {a,b}.go tmp/x.go sub/tmp/x.go
		file.go #a.go own.go sub/own.go sub/more/own.go sub/deep/a.go sub/deep/er/a.go`)
	for _, name := range all {
		files[name] = "package p\nfunc f() {}\n"
	}
	dir := t.TempDir()
	files.Write(t, dir)
	indexes := builders(t, dir, locate.Options{}) // before there is a repository
	want := strings.Fields(testrepo.Shell(t, dir, "git init -q; git ls-files --others --exclude-standard '*.go'"))
	for name, index := range builders(t, dir, locate.Options{}) {
		indexes[name+" in a repository"] = index
	}
	var err error
	indexes["Build"], err = locate.Build(t.Context(), os.DirFS(dir), locate.Options{})
	testenv.Check(t, err)
	for name, index := range indexes {
		got := slices.DeleteFunc(slices.Sorted(slices.Values(all)), func(path string) bool { return index.Symbols(path) == nil })
		if !slices.Equal(got, want) || len(want) != 9 {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
	testrepo.Shell(t, dir, "git add -f out/a.go; git init -q sub")
	for name, index := range builders(t, dir, locate.Options{}) {
		if index.Symbols("out/a.go") == nil || index.Symbols("sub/own.go") != nil || index.Symbols("sub/more/own.go") == nil {
			t.Errorf("%s lacks a tracked file, or disregards a nested repository's rules", name)
		}
	}
	for name, index := range builders(t, dir, locate.Options{NoIgnore: true}) {
		if index.Stats().Files != len(all) {
			t.Errorf("%s with NoIgnore has %+v", name, index.Stats())
		}
	}
}

func TestToolsFollowEdits(t *testing.T) {
	box, dir := open(t, map[string]string{
		".gitignore": "out/\n", "a.go": "package p\nfunc old() { f() }\n", "b.go": "package p\nfunc f() {}\n", "c.go": "package p\nfunc one() { f() }\n",
	})
	index, _, err := locate.Survey(t.Context(), box, "f is wrong", locate.Options{})
	testenv.Check(t, err)
	if same, err := index.Current(t.Context()); same != index {
		t.Errorf("an unchanged workspace was indexed again: %v", err)
	}
	// One edit keeps the file's size and its time.
	testrepo.Shell(t, dir, `rm a.go; printf 'package p\n\nfunc added() { f() }\n' >d.go; mkdir out; cp d.go out
		touch -r c.go .time; printf 'package p\nfunc two() { f() }\n' >c.go; touch -r .time c.go`)
	result, err := index.Tools()[1].Call(t.Context(), agent.ToolCall{Name: "callers", Args: []byte(`{"name": "f"}`)})
	if got, want := result.Value.String(), "c.go:2-2 two calls f\nd.go:3-3 added calls f\n"; got != want || err != nil {
		t.Errorf("callers = %q, %v; want %q", got, err, want)
	}
	if index.Symbols("a.go") == nil {
		t.Error("the first index has changed")
	}
	files, err := locate.Snapshot(t.Context(), box)
	testenv.Check(t, err)
	if _, err := fs.Stat(files, "out/d.go"); err == nil {
		t.Error("a snapshot holds an ignored file")
	}
}
