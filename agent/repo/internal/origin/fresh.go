package origin

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// Init makes a copy of the work tree a repository with one commit, and with
// none of the user's history, remotes, hooks or settings. It ignores the paths
// in ignored, but for those in tracked.
func Init(ctx context.Context, dir string, tracked, ignored []string) error {
	g := hostgit.Git{Dir: dir, Env: []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_PARAMETERS='core.looseCompression=1' 'gc.auto=0' 'maintenance.auto=false'",
	}}.With(standIn...)
	if _, err := g.Run(ctx, "", "init", "--quiet", "--template="); err != nil {
		return err
	}
	var exclude strings.Builder
	for _, name := range ignored {
		exclude.WriteString("/" + literal.Replace(name) + "\n")
	}
	info := filepath.Join(dir, ".git", "info")
	if err := os.MkdirAll(info, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(info, "exclude"), []byte(exclude.String()), 0o666); err != nil {
		return err
	}
	if _, err := g.Run(ctx, "", "add", "--all"); err != nil {
		return err
	}
	// A file can be tracked although it is ignored.
	rest, err := g.List(ctx, "", "ls-files", "-z", "--others")
	if err != nil {
		return err
	}
	tracked = slices.Sorted(slices.Values(tracked))
	rest = slices.DeleteFunc(rest, func(name string) bool { _, ok := slices.BinarySearch(tracked, name); return !ok })
	if _, err := g.Run(ctx, hostgit.NulEnded(rest), "update-index", "--add", "-z", "--stdin"); err != nil {
		return err
	}
	_, err = g.Run(ctx, "", "commit", "--quiet", "--allow-empty", "--message", "Starting tree")
	return err
}

// literal makes a path a pattern of an ignore file.
var literal = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// standIn is the identity of a commit that is not the user's, or whose user has none.
var standIn = []string{
	"GIT_AUTHOR_NAME=Agent Smith", "GIT_AUTHOR_EMAIL=agentsmith@localhost",
	"GIT_COMMITTER_NAME=Agent Smith", "GIT_COMMITTER_EMAIL=agentsmith@localhost",
}

// Revert takes the uncommitted changes to names out of dir, a copy of the work tree.
func (r *Repository) Revert(ctx context.Context, dir string, names []string) error {
	g, remove, err := r.scratch(ctx, dir)
	if err != nil {
		return err
	}
	defer remove()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		_ = root.RemoveAll(name) // what is left in the way, checkout reports
	}
	return checkout(ctx, g, names)
}

// checkout writes those of names that are in g's index to its work tree.
func checkout(ctx context.Context, g hostgit.Git, names []string) error {
	indexed, err := g.List(ctx, "", "ls-files", "-z")
	if err != nil {
		return err
	}
	indexed = slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, ok := slices.BinarySearch(indexed, name); return !ok })
	_, err = g.Run(ctx, hostgit.NulEnded(indexed), "checkout-index", "--force", "-z", "--stdin")
	return err
}
