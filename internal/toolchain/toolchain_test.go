package toolchain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestMove(t *testing.T) {
	m := moves{{"/p/.venv", "/twin"}, {"/p", "/copy"}}
	for from, want := range map[string]string{
		"#!/p/.venv/bin/python\n": "#!/twin/bin/python\n",
		"/p\n/p/src":              "/copy\n/copy/src",
		"{'a': '/p/a'}":           "{'a': '/copy/a'}",
		"/p2 /other/p /p-x":       "/p2 /other/p /p-x",
	} {
		if got := string(m.apply([]byte(from))); got != want {
			t.Errorf("%q: got %q, want %q", from, got, want)
		}
	}
}

func TestProgramDoesNotExposeItsHome(t *testing.T) {
	home := t.TempDir()
	testrepo.Files{".tool/bin/runner": "#!/bin/sh", ".tool/credentials": "", "bin/other": "#!/bin/sh"}.Write(t, home)
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/.tool/bin:"+home+"/bin")
	got, err := Prepare(t.Context(), Project{Root: home + "/project", Has: func(string) bool { return false }, Test: "A=1 runner -x && other"})
	if want := []string{home + "/.tool/bin", home + "/bin"}; err != nil || !slices.Equal(got.Read, want) || !slices.Equal(got.Path, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestGoModuleCacheIsOnlyRead(t *testing.T) {
	cache, dir := t.TempDir(), t.TempDir()+"/copy"
	t.Setenv("GOMODCACHE", cache)
	got, err := Prepare(t.Context(), Project{Root: t.TempDir(), Copy: dir, Has: func(glob string) bool { return glob == "go.mod" }})
	if err != nil || !slices.Contains(got.Read, cache) || !slices.Equal(got.Write, []string{dir + ".tools/go-build"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	testrepo.Contains(t, strings.Join(got.Env, " "), "GOMODCACHE="+cache, "GOPROXY=off", "GOCACHE="+dir)
}

func Example() {
	setup, err := Prepare(context.Background(), Project{
		Root: "/home/ann/shop", Guest: "/testbed", Container: true, OwnImage: true,
		Has: func(glob string) bool { return glob == "*.py" },
	})
	fmt.Println(setup.Env, err)
	// Output: [PYTHONPATH=/testbed] <nil>
}

func TestProgramsBehindWrappersAreFound(t *testing.T) {
	home := t.TempDir()
	testrepo.Files{"a/one": "#!/bin/sh", "b/two": "#!/usr/bin/env three", "c/three": "#!/bin/sh", "d/four": "#!/bin/sh", "e/five": "#!/bin/sh"}.Write(t, home)
	t.Setenv("PATH", strings.ReplaceAll("~/a:~/b:~/c:~/e", "~", home))
	test := "if A=1 timeout 5 uv run -q one five; then env B=2 two; fi; " + home + "/d/four"
	got, err := Prepare(t.Context(), Project{Root: home + "/project", Has: func(string) bool { return false }, Test: test})
	if want := "/a/one /b/two /c/three /d/four"; err != nil || strings.ReplaceAll(strings.Join(got.Read, " "), home, "") != want {
		t.Errorf("got %v, %v, want %s", got.Read, err, want)
	}
}

// The folders' names are those that Poetry and Hatch give to this path.
func TestManagedVenvs(t *testing.T) {
	home := t.TempDir()
	t.Setenv("POETRY_VIRTUALENVS_PATH", home)
	t.Setenv("HATCH_DATA_DIR", home)
	testrepo.Files{
		"shop-b-yP0AT2-py3.11/a": "", "shop-b-yP0AT2-py3.12/a": "", "shop-AAAAAAAA-py3.12/a": "", "envs.toml": "[shop-b-yP0AT2]\nminor = \"3.12\"\n",
		"env/virtual/shop/b-yP0AT2/shop/a": "", "env/virtual/shop/b-yP0AT2/shop-build/a": "",
	}.Write(t, home)
	got := strings.ReplaceAll(strings.Join(managedVenvs("/home/ann/shop"), " "), home, "")
	if want := "/shop-b-yP0AT2-py3.12 /env/virtual/shop/b-yP0AT2/shop"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGradleGetsDownloadsAndNoPasswords(t *testing.T) {
	home, copied := t.TempDir(), t.TempDir()+"/copy"
	t.Setenv("GRADLE_USER_HOME", home)
	testrepo.Files{
		"gradle.properties": "password=1", "init.d/login.gradle": "", "caches/modules-2/a.jar": "", "caches/9.0/scripts": "",
		"wrapper/dists/g/1/gradle/bin": "", "wrapper/dists/g/1/g.zip.ok": "", "wrapper/dists/g/1/g.zip.lck": "",
	}.Write(t, home)
	got, err := Prepare(t.Context(), Project{Root: t.TempDir(), Copy: copied, Has: func(glob string) bool { return strings.Contains(glob, "gradle") }})
	shared := slices.DeleteFunc(got.Read, func(path string) bool { return !strings.HasPrefix(path, home) })
	if want := []string{home + "/caches/modules-2", home + "/wrapper/dists"}; err != nil || !slices.Equal(shared, want) {
		t.Errorf("got %v, %v", shared, err)
	}
	testrepo.Contains(t, fmt.Sprint(got.Env, testrepo.Read(t, got.Write[0])),
		"GRADLE_RO_DEP_CACHE="+home+"/caches", "offline = true", "g.zip.ok:-> "+home, "!password", "!.lck")
}
