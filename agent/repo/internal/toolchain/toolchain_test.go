package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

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
	cache := t.TempDir()
	t.Setenv("GOMODCACHE", cache)
	got, err := Prepare(t.Context(), Project{Root: t.TempDir(), Has: func(glob string) bool { return glob == "go.mod" }})
	if err != nil || !slices.Contains(got.Read, cache) || got.Write != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	testrepo.Contains(t, strings.Join(got.Env, " "), "GOMODCACHE="+cache, "GOPROXY=off", "!GOCACHE")
}

func Example() {
	setup, err := Prepare(context.Background(), Project{
		Root: "/home/ann/shop", Guest: "/testbed", Container: true, OwnImage: true,
		Has: func(glob string) bool { return glob == "*.py" },
	})
	fmt.Println(setup.Env, err)
	// Output: [PYTHONPATH=/testbed] <nil>
}

func TestFindTestsOfSeveralLanguages(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "", "package.json": `{"scripts": {"test": "jest"}}`, "Makefile": "test:\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := FindTests(dir, func(glob string) bool { return glob == "*_test.go" })
	if want := "failed=0; go test ./... || failed=1; npm test || failed=1; exit $failed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnittestStartsWhereTheTestsAre(t *testing.T) {
	for file, want := range map[string]string{
		"tests/test_a.py": "discover -s tests;", "test/unit/test_a.py": "discover -s test;", "tests/data.json": "discover;",
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{file: {}}); err != nil {
			t.Fatal(err)
		}
		if got := FindTests(dir, func(glob string) bool { return strings.Contains(glob, "test_*.py") }); !strings.Contains(got, want) {
			t.Errorf("with %s, got %q", file, got)
		}
	}
}
