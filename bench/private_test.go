package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestPrivatePathsAreFoundFromEveryFolderAbove(t *testing.T) {
	dir := hostfs.Resolve(t.TempDir())
	a, b := filepath.Join(dir, "checks", "a", "test.py"), filepath.Join(dir, "checks", "b")
	private := resolvePrivate([]string{a, b})
	for given, want := range map[string]string{
		"/": a, dir: a, dir + "/checks/": a, a: a, b: b, dir + "/data/../checks/b": b, dir + "/check": "", dir + "/checks/c": "",
	} {
		err := checkHidden(private, sandbox.Info{Write: []string{given}})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), "in "+want+",") {
			t.Errorf("a sandbox with %s: %v; want %q to be named", given, err, want)
		}
	}
}

func TestAJobDoesNotGoThroughAllPrivatePaths(t *testing.T) {
	dir := t.TempDir()
	allocations := func(tasks int) float64 {
		var paths []string
		for n := range tasks {
			paths = append(paths, filepath.Join(dir, "checks", fmt.Sprint(n)))
		}
		private, box := resolvePrivate(paths), sandbox.Info{Read: []string{filepath.Join(dir, "data")}}
		return testing.AllocsPerRun(5, func() { _ = checkHidden(private, box) })
	}
	if few, many := allocations(50), allocations(500); many > 2*few {
		t.Errorf("%g allocations for a job among 500, and %g among 50", many, few)
	}
}
