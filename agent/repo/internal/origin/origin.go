// Package origin reads the user's own repository with the host's git, and adds
// a branch to it. It never writes to its work tree or its index.
package origin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// A Repository is the state of a work tree at one moment. Its lists hold paths
// from Root, with slashes.
type Repository struct {
	Root string
	// Subdir is the directory that was asked for, or "" for Root.
	Subdir     string
	Submodules []string
	// Uncommitted holds what is changed, staged or untracked.
	Uncommitted []string
	// Ignored holds what an ignore rule names. A directory ends in a slash.
	Ignored []string

	gitDir string
	head   string // "" before the first commit
}

// Read describes the repository in which dir lies.
func Read(ctx context.Context, dir string) (*Repository, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory", dir)
	}
	output, err := hostgit.Git{Dir: dir}.Run(ctx, "", "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	places := strings.Split(output, "\n")
	if len(places) != 4 {
		return nil, fmt.Errorf("%s is not the work tree of a git repository", dir)
	}
	r := &Repository{Root: filepath.Clean(places[0]), gitDir: places[1], Subdir: strings.TrimSuffix(places[2], "/")}
	r.head, _ = r.git().Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")
	if err := r.readIndex(ctx); err != nil {
		return nil, err
	}
	return r, r.readStatus(ctx)
}

func (r *Repository) git() hostgit.Git { return hostgit.Git{Dir: r.Root} }

func (r *Repository) readIndex(ctx context.Context) error {
	entries, err := r.git().List(ctx, "", "ls-files", "-z", "--stage")
	for _, entry := range entries {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			r.Submodules = append(r.Submodules, name)
		}
	}
	return err
}

func (r *Repository) readStatus(ctx context.Context) error {
	entries, err := r.git().List(ctx, "", "status", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry, "!! "); ok {
			r.Ignored = append(r.Ignored, name)
		} else {
			r.Uncommitted = append(r.Uncommitted, strings.TrimSuffix(entry[3:], "/"))
		}
	}
	return err
}

// Under returns those of names that are one of dirs or lie in one.
func Under(names, dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name+"/", dir+"/") })
	})
}
