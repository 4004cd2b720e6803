package repo

// This file holds all that the host's git does for a [Copy]: it reads the user's
// repository, and commits a patch to a new branch.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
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

// readOrigin describes the repository in which dir lies.
func readOrigin(ctx context.Context, dir string) (origin, error) {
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
	o := origin{root: filepath.Clean(places[0]), gitDir: places[1], subdir: strings.TrimSuffix(places[2], "/")}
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

// defaultIdentity is for a commit that is not the user's, or whose user has none.
var defaultIdentity = []string{
	"GIT_AUTHOR_NAME=Agent Smith", "GIT_AUTHOR_EMAIL=agentsmith@localhost",
	"GIT_COMMITTER_NAME=Agent Smith", "GIT_COMMITTER_EMAIL=agentsmith@localhost",
}

// A Commit is a patch to put on a new branch.
type Commit struct {
	Branch, Message, Patch string
}

// CheckBranch reports why the original can have no new branch of this name, so
// that a caller can find out before the work.
func (c *Copy) CheckBranch(ctx context.Context, name string) error {
	return wrap("repo", c.origin.checkBranch(ctx, name))
}

func (o origin) checkBranch(ctx context.Context, name string) error {
	if o.head == "" {
		return errors.New("the repository has no commit to branch from")
	}
	if _, err := o.git().Line(ctx, "check-ref-format", "refs/heads/"+name); err != nil || name == "HEAD" || name[0] == '-' {
		return fmt.Errorf("%q is not a valid name for a branch", name)
	}
	refs, err := o.git().Line(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	for branch := range strings.FieldsSeq(refs) {
		if mirror.Under(branch, name) || mirror.Under(name, branch) { // git cannot have both a and a/b
			return fmt.Errorf("there is a branch %s already", branch)
		}
	}
	return err
}

// InSubmodules returns those of a patch's files that lie in a submodule. The
// patch applies to them from the top of the work tree, but they have to be
// committed in the submodule.
func (c *Copy) InSubmodules(files []string) []string { return under(files, c.plan.Tree.Submodules) }

// Commit adds a branch to the original, one commit ahead of what was checked
// out when it was copied, and returns the commit's hash. The work tree, the
// index and HEAD stay as they are.
//
// It refuses a patch that changes a submodule or depends on uncommitted work:
// one that touches an uncommitted file, or with which the tests fail once the
// uncommitted changes are taken away. Without tests only the first can be told.
// It runs no hook or filter, and so refuses a file that needs one, as for Git LFS.
func (c *Copy) Commit(ctx context.Context, commit Commit) (hash string, err error) {
	defer func() { err = wrap("repo: no branch was made", err) }()
	if err := c.origin.checkBranch(ctx, commit.Branch); err != nil {
		return "", err
	}
	touched, err := c.standsAlone(ctx, commit.Patch)
	if err != nil {
		return "", err
	}
	tree, err := c.origin.patchedTree(ctx, commit.Patch, touched)
	if err != nil {
		return "", err
	}
	g := c.origin.git()
	if _, err := g.Line(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		g.Env = defaultIdentity
	}
	hash, err = g.Run(ctx, commit.Message, "commit-tree", tree, "-p", c.origin.head)
	if err != nil {
		return "", err
	}
	hash = strings.TrimSpace(hash)
	if _, err := g.Run(ctx, "", "update-ref", "refs/heads/"+commit.Branch, hash, ""); err != nil { // only if there is none
		return "", err
	}
	return hash, nil
}

// standsAlone returns the paths that a patch changes, or why it cannot be
// committed by itself.
func (c *Copy) standsAlone(ctx context.Context, patch string) ([]string, error) {
	if patch == "" {
		return nil, errors.New("the patch is empty")
	}
	// The git that will apply the patch is asked, since another reader might see other paths in it.
	touched, err := c.origin.git().List(ctx, patch, "apply", "--numstat", "-z")
	if err != nil {
		return nil, err
	}
	for i, record := range touched { // ADDED, DELETED and PATH
		fields := strings.SplitN(record, "\t", 3)
		touched[i] = fields[len(fields)-1]
	}
	if names := c.InSubmodules(touched); len(names) > 0 {
		return nil, fmt.Errorf("the patch changes a submodule (%s): apply it, and commit there", some(names))
	}
	if names := under(touched, c.origin.uncommitted); len(names) > 0 {
		return nil, fmt.Errorf("the patch builds on uncommitted work in %s: commit that first, or apply the patch", some(names))
	}
	if err := c.origin.checkUnfiltered(ctx, touched); err != nil {
		return nil, err
	}
	return touched, c.testWithoutUncommitted(ctx, patch)
}

// testWithoutUncommitted tests the patch on a second copy that lacks the uncommitted work.
func (c *Copy) testWithoutUncommitted(ctx context.Context, patch string) error {
	exempt := slices.Concat(c.plan.Absent(), c.plan.Tree.Submodules)
	uncommitted := filter(c.origin.uncommitted, func(name string) bool { return !mirror.Under(name, exempt...) })
	if len(uncommitted) == 0 || c.request.Test == "" {
		return nil
	}
	clean, err := c.reopen(ctx, patch, uncommitted)
	if err != nil {
		return err
	}
	defer clean.Close()
	result, err := clean.Test(ctx)
	if err == nil && !result.Passed {
		return fmt.Errorf("the tests fail without the uncommitted work in %s: commit that first, or apply the patch", some(uncommitted))
	}
	return err
}

// checkUnfiltered fails if git passes any of names through a filter program.
func (o origin) checkUnfiltered(ctx context.Context, names []string) error {
	var filtered []string
	filters := o.filters(ctx)
	fields, err := o.git().List(ctx, hostgit.NulEnded(names), "check-attr", "-z", "--stdin", "filter")
	for record := range slices.Chunk(fields, 3) { // path, attribute, value
		if slices.Contains(filters, record[len(record)-1]) {
			filtered = append(filtered, record[0])
		}
	}
	if len(filtered) > 0 {
		return fmt.Errorf("git stores %s through a filter: apply the patch, and commit it yourself", some(filtered))
	}
	return err
}

// filters names the filters that the user has set up.
func (o origin) filters(ctx context.Context) (names []string) {
	keys, _ := o.git().List(ctx, "", "config", "-z", "--name-only", "--get-regexp", `^filter\..+\.`) // it fails if there are none
	for _, key := range keys {
		names = append(names, key[len("filter."):strings.LastIndex(key, ".")])
	}
	return slices.Compact(names)
}

// patchedTree applies the patch to files checked out for the purpose. It was
// made from a work tree, where line ends and encodings can differ from the blobs.
func (o origin) patchedTree(ctx context.Context, patch string, touched []string) (string, error) {
	temp, err := os.MkdirTemp("", "commit")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	dir := filepath.Join(temp, "tree")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	g := o.gitIn(dir)
	// A filter runs in the patched tree, where it could find a program of the model's.
	for _, name := range o.filters(ctx) {
		for _, off := range []string{".clean=", ".smudge=", ".process=", ".required=false"} {
			g.Settings = append(g.Settings, "filter."+name+off)
		}
	}
	if err := o.checkOut(ctx, g, touched); err != nil {
		return "", err
	}
	if err := o.matchLineEnds(dir, touched); err != nil {
		return "", err
	}
	if _, err := g.Run(ctx, patch, "apply", "--whitespace=nowarn"); err != nil {
		return "", fmt.Errorf("the patch does not apply to the last commit: %w", err)
	}
	if _, err := g.Run(ctx, hostgit.NulEnded(touched), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return g.Line(ctx, "write-tree")
}

// matchLineEnds gives the files checked out in dir the line ends that they have
// in the work tree. Where git converts them, an editor may have saved others.
func (o origin) matchLineEnds(dir string, names []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	unix := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	for _, name := range names {
		fresh, err := root.ReadFile(name)
		if err != nil {
			continue // the patch creates it
		}
		saved, err := os.ReadFile(filepath.Join(o.root, name))
		if err != nil || bytes.Equal(saved, fresh) || !bytes.Equal(unix(saved), unix(fresh)) {
			continue
		}
		if err := root.WriteFile(name, saved, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// under returns those of names that are one of dirs or lie in one.
func under(names, dirs []string) []string {
	return filter(names, func(name string) bool { return mirror.Under(name, dirs...) })
}
