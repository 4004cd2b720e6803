package history

// This file makes a copy of a work tree a repository. It is the only time that the
// host's git runs there, and no model has touched the copy yet.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// A Tree is a copy of a work tree. Its paths are from Dir, with slashes.
type Tree struct {
	Dir string
	// Ignored lists what git is to ignore there, but for the files that the original Tracks.
	Ignored []string
	Tracks  func(name string) bool
}

// Init makes a tree a repository with no history but one commit of all its files.
func Init(ctx context.Context, t Tree) error {
	g := hostgit.Plain(t.Dir, hostgit.Identity()...)
	if err := t.init(ctx, g); err != nil {
		return err
	}
	// A file can be tracked although it is ignored.
	if _, err := g.Run(ctx, "", "add", "--all"); err != nil {
		return err
	}
	rest, err := g.List(ctx, "", "ls-files", "-z", "--others")
	if err != nil {
		return err
	}
	if err := updateIndex(ctx, g, "--add", slices.DeleteFunc(rest, func(name string) bool { return !t.Tracks(name) })); err != nil {
		return err
	}
	_, err = g.Run(ctx, "", "commit", "--quiet", "--allow-empty", "--message", "Starting tree")
	return err
}

// Attach makes a tree a repository with this history, in which git status shows
// nothing, so that git diff, checkout and stash concern only what is done from now on.
// Changes to tracked files become one more commit. Untracked files alone do not,
// since git describe takes such a tree for clean: they are ignored instead.
func (h *History) Attach(ctx context.Context, t Tree) error {
	g := h.plain(t.Dir)
	// With one date, the commit is the same in every copy.
	date := fmt.Sprintf("_DATE=%d +0000", h.read.Unix())
	g.Env = slices.Concat(g.Env, hostgit.Identity(), []string{"GIT_AUTHOR" + date, "GIT_COMMITTER" + date})
	if err := t.init(ctx, g); err != nil {
		return err
	}
	if err := h.describe(t); err != nil {
		return err
	}
	changed, err := h.index(ctx, g)
	if err != nil {
		return err
	}
	added := slices.DeleteFunc(slices.Sorted(maps.Keys(h.uncommitted)), func(name string) bool {
		info, err := os.Lstat(filepath.Join(t.Dir, name))
		return err != nil || info.IsDir() || !t.Tracks(name)
	})
	if changed || len(added) > 0 {
		err = h.commit(ctx, g, added)
	} else {
		err = t.ignoreUntracked(ctx, g)
	}
	if err != nil {
		return err
	}
	// Until now, git could have taken a stand-in for a file's own content.
	return t.write(alternates, lines(h.Objects, h.standIns))
}

const (
	alternates = "objects/info/alternates"
	// untracked is apart from info/exclude, whose rules also keep files out of the patch.
	untracked = "info/untracked"
)

func (t Tree) init(ctx context.Context, g hostgit.Git) error {
	if err := t.write("info/exclude", patterns(t.Ignored)); err != nil {
		return err
	}
	_, err := g.Run(ctx, "", "init", "--quiet", "--template=")
	return err
}

// write writes a file in .git.
func (t Tree) write(name string, content []byte) error {
	return write(filepath.Join(t.Dir, ".git", name), content)
}

// describe writes the refs and the settings of a new repository.
func (h *History) describe(t Tree) error {
	config, err := os.ReadFile(filepath.Join(t.Dir, ".git", "config"))
	if err != nil {
		return err
	}
	head, refs := h.head, h.tags
	if strings.HasPrefix(h.branch, "refs/heads/") {
		head, refs = "ref: "+h.branch, h.head+" "+h.branch+"\n"+refs
	}
	err = errors.Join(
		t.write("config", fmt.Appendf(config, "[core]\n%s\tsafecrlf = false\n\texcludesFile = .git/%s\n", h.settings, untracked)),
		t.write("HEAD", lines(head)), t.write("packed-refs", []byte(refs)), t.write(alternates, lines(h.Objects)))
	if len(h.shallow) > 0 { // even an empty file makes a repository shallow
		err = errors.Join(err, t.write("shallow", lines(h.shallow...)))
	}
	return err
}

// index fills the index from HEAD, and reports whether the user has changed any of its
// files. Git is told to pass over those that differ for another reason: they are left
// out, lie outside a sparse checkout, or are stored through a filter such as Git LFS.
func (h *History) index(ctx context.Context, g hostgit.Git) (changed bool, err error) {
	if _, err := g.Run(ctx, "", "read-tree", h.head); err != nil {
		return false, err
	}
	if _, err := g.Run(ctx, "", "update-index", "-q", "--refresh"); err != nil {
		return false, err
	}
	differ, err := g.List(ctx, "", "diff-files", "-z", "--name-only")
	if err != nil {
		return false, err
	}
	all := len(differ)
	others := slices.DeleteFunc(differ, func(name string) bool { return h.uncommitted[name] && !h.hidden[name] })
	return len(others) < all, updateIndex(ctx, g, "--skip-worktree", others)
}

// commit commits the user's changes. The files in added may be ignored.
func (h *History) commit(ctx context.Context, g hostgit.Git, added []string) error {
	// Git would not store one that is as HEAD has it, and that version may be withheld.
	if err := updateIndex(ctx, g, "--force-remove", added); err != nil {
		return err
	}
	if _, err := g.Run(ctx, "", "add", "--all"); err != nil {
		return err
	}
	if err := updateIndex(ctx, g, "--add", added); err != nil {
		return err
	}
	tree, err := g.Line(ctx, "write-tree", "--missing-ok")
	if err != nil {
		return err
	}
	id, err := g.Line(ctx, "commit-tree", "-p", h.head, "-m", "Uncommitted changes", tree)
	if err != nil {
		return err
	}
	_, err = g.Run(ctx, "", "update-ref", "HEAD", id)
	return err
}

func (t Tree) ignoreUntracked(ctx context.Context, g hostgit.Git) error {
	names, err := g.List(ctx, "", "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	if err != nil {
		return err
	}
	return t.write(untracked, patterns(names))
}

func updateIndex(ctx context.Context, g hostgit.Git, option string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := g.Run(ctx, hostgit.NulEnded(names), "update-index", option, "-z", "--stdin")
	return err
}

// patterns returns an ignore file that names exactly these paths.
func patterns(names []string) (text []byte) {
	for _, name := range names {
		text = fmt.Appendf(text, "/%s\n", literal.Replace(name))
	}
	return text
}

var literal = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
