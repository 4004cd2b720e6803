package swebench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/shell"
)

// openCheckout stands in for the task's image: it opens a sandbox on a new checkout,
// with commands for the user's interpreter. Nothing that a model wrote is there
// yet, so git may run on the host.
func (w *workspace) openCheckout(ctx context.Context) error {
	if w.Commit == "" {
		return errors.New("a checkout needs the task's base_commit")
	}
	clone, err := gitfs.FindClone(w.options.Repos, w.Repo)
	if err != nil {
		return err
	}
	w.root, err = os.MkdirTemp("", "swebench-")
	if err != nil {
		return err
	}
	// A sandbox knows its workspace by the real path, and the temporary directory may lie behind a link.
	resolved, err := filepath.EvalSymlinks(w.root)
	if err != nil {
		return err
	}
	dir := filepath.Join(resolved, "testbed")
	if err := fetchCommit(ctx, clone, w.Commit, dir); err != nil {
		return fmt.Errorf("checking out %s from %s: %w", w.Commit, clone, err)
	}
	w.config.Workspace = dir
	if w.Shape == minedRow {
		err = w.useToolchain(ctx, clone)
	} else {
		w.config.Image, err = "", w.usePython(ctx)
	}
	if err := errors.Join(err, w.writeVersionFile()); err != nil {
		return err
	}
	return w.openBox(ctx)
}

// fetchCommit makes dir a repository that holds commit and nothing later.
func fetchCommit(ctx context.Context, clone, commit, dir string) error {
	commit, err := hostgit.InClone(clone).Line(ctx, "rev-parse", "--verify", commit+"^{commit}")
	if err != nil {
		return fmt.Errorf("the clone lacks the commit or cannot be read: %w", err)
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	// Only version 2 of the protocol fetches a commit that no branch or tag names.
	git := hostgit.Git{Dir: dir, Settings: []string{"protocol.version=2", "gc.auto=0"}}
	git.Env = []string{"GIT_ALLOW_PROTOCOL=file"} // the user's list may leave out clones on disk
	for _, args := range [][]string{
		{"init", "-q", "--template="},
		{"fetch", "-q", "--no-tags", "--depth=1", clone, commit},
	} {
		if _, err := git.Line(ctx, args...); err != nil {
			return err
		}
	}
	// With the user's settings, the commit's attributes could start a filter such as Git
	// LFS's, which connects to wherever the commit says.
	if _, err := hostgit.Plain(dir).Line(ctx, "checkout", "-q", "-b", "swebench", commit); err != nil {
		return err
	}
	return os.Remove(filepath.Join(dir, ".git", "FETCH_HEAD")) // it names the clone
}

// probe prints whether an interpreter is new enough to run a sandbox's steps, its
// path, and the folders of its virtualenv and its installation. It runs on Python 2.
const probe = `import sys; print("\n".join([str(sys.version_info >= (3, 8)), sys.executable, sys.prefix, ` +
	`getattr(sys, "real_prefix", getattr(sys, "base_prefix", sys.prefix))]))`

// usePython makes the user's interpreter the one that the checkout's commands find.
func (w *workspace) usePython(ctx context.Context) error {
	config := &w.config
	name := cmp.Or(w.expand(config.Python), "python3")
	out, err := exec.CommandContext(ctx, name, "-E", "-c", probe).Output() // Python 2 has no -I
	if err != nil {
		return fmt.Errorf("running the interpreter %s: %w", name, err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(lines) != 4 {
		return fmt.Errorf("%s is not a Python interpreter", name)
	}
	python, bin := lines[1], filepath.Join(w.root, "bin")
	config.Python = ""
	if lines[0] == "True" {
		config.Python = python
	}
	// The checkout comes ahead of any installed copy of its package.
	imports := config.Workspace
	for _, name := range []string{"src", "lib"} {
		if hostfs.Exists(config.Workspace, name) {
			imports += ":" + filepath.Join(config.Workspace, name)
		}
	}
	config.Read = slices.Concat(config.Read, slices.Compact(lines[2:]), []string{bin})
	config.CommandEnv = slices.Concat([]string{
		"PATH=" + bin + ":" + filepath.Dir(python) + ":" + systemPath,
		"PYTHONPATH=" + imports, "LANG=C.UTF-8", "LC_ALL=C.UTF-8",
	}, config.Env, config.CommandEnv)

	err = os.Mkdir(bin, 0o755)
	for name, args := range map[string]string{"python": "", "python3": "", "pytest": " -m pytest"} {
		text := "#!/bin/sh\nexec " + shell.Quote(python) + args + ` "$@"` + "\n"
		err = errors.Join(err, os.WriteFile(filepath.Join(bin, name), []byte(text), 0o755))
	}
	return err
}

// writeVersionFile writes the ignored file that installing pytest would, and
// without which it does not start.
func (w *workspace) writeVersionFile() error {
	if !hostfs.Exists(w.config.Workspace, "src", "_pytest") {
		return nil
	}
	root, err := os.OpenRoot(w.config.Workspace) // a link in the repository must not lead the write out of it
	if err != nil {
		return err
	}
	defer root.Close()
	text := fmt.Sprintf("version = %q\nversion_tuple = tuple(int(n) for n in version.split(\".\") if n.isdigit())\n", cmp.Or(w.Version, "9.0")+".0")
	return root.WriteFile("src/_pytest/_version.py", []byte(text), 0o644)
}
