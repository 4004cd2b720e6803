package repo

// This file reads the user's repository for a [Copy], with the host's git.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// An origin is the state of the user's own repository when it was copied. The
// host's git reads it and adds a branch to it, but never writes to its work tree
// or its index. Its lists hold paths from root, with slashes.
type origin struct {
	root        string
	subdir      string   // the directory that was asked for, or "" for root
	uncommitted []string // what is changed, staged or untracked
	ignored     []string // what an ignore rule names; a directory ends in a slash
	gitDir      string
	head        string // "" before the first commit
}

// findOrigin returns the places of the repository in which dir lies, and nothing of its state.
func findOrigin(ctx context.Context, dir string) (origin, error) {
	if info, err := os.Stat(dir); err != nil {
		return origin{}, err
	} else if !info.IsDir() {
		return origin{}, fmt.Errorf("%s is not a directory", dir)
	}
	output, err := hostgit.Git{Dir: dir}.Run(ctx, "", "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
	if err != nil {
		return origin{}, fmt.Errorf("%s: %w", dir, err)
	}
	places := strings.Split(output, "\n")
	if len(places) != 4 {
		return origin{}, fmt.Errorf("%s is not the work tree of a git repository", dir)
	}
	return origin{root: filepath.Clean(places[0]), gitDir: places[1], subdir: strings.TrimSuffix(places[2], "/")}, nil
}

// readOrigin describes the repository in which dir lies.
func readOrigin(ctx context.Context, dir string) (origin, error) {
	o, err := findOrigin(ctx, dir)
	if err != nil {
		return origin{}, err
	}
	o.head, _ = o.git().Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")
	entries, err := o.git().List(ctx, "", "status", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry, "!! "); ok {
			o.ignored = append(o.ignored, name)
		} else {
			o.uncommitted = append(o.uncommitted, strings.TrimSuffix(entry[3:], "/"))
		}
	}
	return o, err
}

func (o origin) git() hostgit.Git { return hostgit.Git{Dir: o.root} }

// revert takes the uncommitted changes to names out of dir, a copy of the work tree.
func (o origin) revert(ctx context.Context, dir string, names []string) error {
	root, err := os.OpenRoot(dir) // a link in the copy may lead anywhere
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		_ = root.RemoveAll(name) // what is left in the way, git reports
	}
	return o.checkOut(ctx, o.gitIn(dir), names)
}

// gitIn returns a git for the user's repository that has another work tree, and
// an index of its own beside that.
func (o origin) gitIn(workTree string) hostgit.Git {
	return hostgit.Git{
		Dir:      workTree,
		Env:      []string{"GIT_DIR=" + o.gitDir, "GIT_WORK_TREE=" + workTree, "GIT_INDEX_FILE=" + workTree + ".index"},
		Settings: []string{"core.splitIndex=false", "core.sparseCheckout=false"},
	}
}

// checkOut fills g's index from the last commit, and writes those of names that
// the commit has to g's work tree.
func (o origin) checkOut(ctx context.Context, g hostgit.Git, names []string) error {
	if _, err := g.Run(ctx, "", "read-tree", o.head); err != nil {
		return err
	}
	indexed, err := g.List(ctx, "", "ls-files", "-z") // in the order of their bytes
	if err != nil {
		return err
	}
	names = filter(names, func(name string) bool {
		_, found := slices.BinarySearch(indexed, name)
		return found
	})
	_, err = g.Run(ctx, hostgit.NulEnded(names), "checkout-index", "--force", "-z", "--stdin")
	return err
}
