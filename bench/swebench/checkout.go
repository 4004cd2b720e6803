package swebench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/sandbox"
)

// checkOut stands in for the task's image: it fills the empty directory root
// with a checkout and with commands for the user's interpreter, and adds both
// to config. Nothing that a model wrote is there yet, so git may run on the host.
func checkOut(ctx context.Context, t *instance, repos, root string, config *sandbox.Config) error {
	if t.Commit == "" {
		return errors.New("a checkout needs the task's base_commit")
	}
	clone, err := gitfs.FindClone(repos, t.Repo)
	if err != nil {
		return err
	}
	python, err := probe(ctx, cmp.Or(t.expand(config.Python), "python3"))
	if err != nil {
		return err
	}
	dir, bin := filepath.Join(root, "testbed"), filepath.Join(root, "bin")
	if err := fetchCommit(ctx, clone, t.Commit, dir); err != nil {
		return fmt.Errorf("checking out %s from %s: %w", t.Commit, clone, err)
	}
	if err := errors.Join(python.writeCommands(bin), writeVersionFile(t, dir)); err != nil {
		return err
	}
	config.Image, config.Workspace, config.Python = "", dir, ""
	if python.runsSteps {
		config.Python = python.path
	}
	config.Read = slices.Concat(config.Read, python.prefixes, []string{bin})
	config.CommandEnv = slices.Concat([]string{
		"PATH=" + bin + ":" + filepath.Dir(python.path) + ":" + systemPath,
		"PYTHONPATH=" + importPath(dir), "LANG=C.UTF-8", "LC_ALL=C.UTF-8",
	}, config.Env, config.CommandEnv)
	return nil
}

func exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

// fetchCommit makes dir a repository that holds commit and nothing later.
func fetchCommit(ctx context.Context, clone, commit, dir string) error {
	git := func(in string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-C", in,
			"-c", "core.autocrlf=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "protocol.version=2", "-c", "gc.auto=0"}, args...)...)
		cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { // GIT_DIR would aim at another repository
			return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG")
		})
		out, err := cmd.Output()
		if exit := new(exec.ExitError); errors.As(err, &exit) && ctx.Err() == nil {
			err = fmt.Errorf("git %s: %s", args[0], clip.Line(string(exit.Stderr), 300))
		}
		return strings.TrimSpace(string(out)), err
	}
	commit, err := git(clone, "rev-parse", "--verify", commit+"^{commit}")
	if err != nil {
		return fmt.Errorf("the clone lacks the commit or cannot be read: %w", err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "-q", "--template="},
		{"fetch", "-q", "--no-tags", "--depth=1", clone, commit},
		{"checkout", "-q", "-b", "swebench", commit},
	} {
		if _, err := git(dir, args...); err != nil {
			return err
		}
	}
	return os.Remove(filepath.Join(dir, ".git", "FETCH_HEAD")) // it names the clone
}

// importPath puts the checkout ahead of any installed copy of its package.
func importPath(dir string) string {
	path := []string{dir}
	for _, name := range []string{"src", "lib"} {
		if exists(dir, name) {
			path = append(path, filepath.Join(dir, name))
		}
	}
	return strings.Join(path, ":")
}

// writeVersionFile writes the ignored file that installing pytest would, and
// without which it does not start.
func writeVersionFile(t *instance, dir string) error {
	if !exists(dir, "src", "_pytest") {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	text := fmt.Sprintf("version = %q\nversion_tuple = tuple(int(n) for n in version.split(\".\") if n.isdigit())\n", cmp.Or(t.Version, "9.0")+".0")
	return root.WriteFile("src/_pytest/_version.py", []byte(text), 0o644)
}

// removeTree removes dir, even if tests have left parts of it read-only.
func removeTree(dir string) error {
	if dir == "" || os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(dir)
}
