//go:build linux

package swebench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
)

const imagePath = "PATH=/opt/miniconda3/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// imageRoot lays s out as an official image does: at /testbed with a commit of
// its set-up, a leftover of the build, and the only "python" in a conda
// environment.
func imageRoot(t *testing.T, s stock) string {
	root := t.TempDir()
	testbed, env := filepath.Join(root, "testbed"), "/opt/miniconda3/envs/testbed/bin"
	if err := os.CopyFS(testbed, os.DirFS(s.dir)); err != nil {
		t.Fatal(err)
	}
	git(t, testbed, "commit", "-q", "--allow-empty", "-m", "SWE-bench")
	for _, pack := range must(filepath.Glob(filepath.Join(testbed, ".git/objects/pack/*.pack"))) {
		write(t, strings.TrimSuffix(pack, "pack")+"promisor", "") // as in a partial clone, which git gc leaves whole
	}
	write(t, filepath.Join(testbed, "build/lib/stock.py"), "# built\n")
	write(t, filepath.Join(root, "opt/miniconda3/bin/activate"), "PATH=/usr/bin:/bin\nconda() { PATH="+env+":$PATH; }\n")
	if err := os.Chmod(write(t, filepath.Join(root, env, "python"), "#!/bin/sh\nexec /usr/bin/python3 \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestImage(t *testing.T) {
	s := newStock(t)
	root := imageRoot(t, s)
	testbox.EachEngine(t, func(t *testing.T, box testbox.Box) {
		t.Parallel()
		options := swebench.Options{Opener: box.Opener, Config: sandbox.Config{Image: box.Derive(t, os.DirFS(root), imagePath)}}
		checkStock(t, s, options)

		// Django 2 is installed as a copy, and the agent must import its own edits.
		play(t, load(t, options, s.classic().with(row{"version": "2.2"})), stockID,
			turn{applyFix + "\nprint(run_command(\"cd / && python -c 'import stock; print(stock.__file__)'\"))", []string{"/testbed/stock/__init__.py"}})

		_, err := load(t, options, s.classic().with(row{"base_commit": s.future})).Prepare(t.Context(), bench.Setup{TaskID: stockID})
		if err == nil || !strings.Contains(err.Error(), "not at the task's base commit") {
			t.Errorf("an image of another commit: %v", err)
		}
	})
}
