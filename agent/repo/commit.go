package repo

// This file commits a patch in the user's own repository, with the host's git.

import (
	"bytes"
	"cmp"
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

// A Commit is a patch to put on a new branch, or on none if Branch is empty.
type Commit struct {
	Branch, Message, Patch string
	// Revises is the hash of the commit of an earlier patch, which this one replaces. The
	// new commit goes on top of that, so that no push has to be forced, and Branch may
	// be the one that is at it.
	Revises string
	// RevisedBase is the commit that the earlier patch was made on. A revision on one that
	// does not contain it is refused, since it would undo the commits in between.
	RevisedBase string
}

var errNoCommit = errors.New("the repository has no commit to branch from")

// CheckBranch returns an error if the original repository can have no new branch of
// this name, so that a caller can find out before the work.
func (c *Copy) CheckBranch(ctx context.Context, name string) error {
	return wrap("repo", c.origin.checkBranch(ctx, name))
}

func (o origin) checkBranch(ctx context.Context, name string) error {
	if o.head == "" {
		return errNoCommit
	}
	if err := o.git().CheckBranchName(ctx, name); err != nil {
		return err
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
// uncommitted changes are taken away. Without tests it can detect only the first of
// those. It runs no hook or filter, and so refuses a file that needs one, as for Git
// LFS.
func (c *Copy) Commit(ctx context.Context, commit Commit) (hash string, err error) {
	defer func() { err = wrap("repo: no branch was made", err) }()
	if _, err := c.Base(ctx, commit.Patch); err != nil {
		return "", err
	}
	return c.origin.commit(ctx, commit)
}

// CommitOn is the second half of [Copy.Commit], for a patch that is reviewed after its
// copy is gone. It commits in the repository at dir, on the base that [Copy.Base] has
// returned for the patch, whatever is checked out by now.
func CommitOn(ctx context.Context, dir, base string, commit Commit) (hash string, err error) {
	defer func() { err = wrap("repo: no branch was made", err) }()
	o, err := findOrigin(ctx, dir)
	if err != nil {
		return "", err
	}
	o.head, err = o.git().Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", base+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("the repository no longer has the commit %.12s, on which the patch was tested", base)
	}
	return o.commit(ctx, commit)
}

func (o origin) commit(ctx context.Context, commit Commit) (string, error) {
	from, err := o.branchPoint(ctx, commit)
	if err != nil {
		return "", err
	}
	tree, err := o.patchedTree(ctx, commit.Patch)
	if err != nil {
		return "", err
	}
	hash, err := o.commitTree(ctx, tree, commit)
	if err != nil || commit.Branch == "" {
		return hash, err
	}
	if _, err := o.git().Run(ctx, "", "update-ref", "refs/heads/"+commit.Branch, hash, from); err != nil { // only if it is still there
		return "", err
	}
	return hash, nil
}

// branchPoint returns the hash that the commit's branch is at, or "" for a new one.
func (o origin) branchPoint(ctx context.Context, commit Commit) (string, error) {
	if commit.Branch == "" {
		return "", nil
	}
	found, _ := o.git().Line(ctx, "for-each-ref", "--format=%(objectname) %(worktreepath)", "refs/heads/"+commit.Branch)
	switch hash, workTree, _ := strings.Cut(found, " "); {
	case hash == "" || hash != commit.Revises:
		return "", o.checkBranch(ctx, commit.Branch)
	case workTree != "": // its files would seem to take the new commit back
		return "", fmt.Errorf("the branch %s is checked out: apply the patch there", commit.Branch)
	}
	return commit.Revises, nil
}

// commitTree commits a tree that was made from HEAD.
func (o origin) commitTree(ctx context.Context, tree string, commit Commit) (string, error) {
	g := o.git()
	parents := o.head
	if commit.Revises != "" {
		earlier, err := g.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", commit.Revises+"^{tree}")
		if err != nil {
			return "", fmt.Errorf("the repository no longer has the earlier commit %s: fetch its branch", commit.Revises)
		}
		if earlier == tree {
			return commit.Revises, nil
		}
		if commit.RevisedBase != "" && !o.descendsFrom(ctx, commit.RevisedBase) {
			return "", fmt.Errorf("the earlier commit is based on %.12s and this patch is not, so adding it would undo other commits: use a new branch, or apply the patch", commit.RevisedBase)
		}
		// There are two if HEAD has moved since.
		parents, err = g.Line(ctx, "merge-base", "--independent", commit.Revises, o.head)
		if err != nil {
			return "", err
		}
	}
	args := []string{"commit-tree", tree}
	for parent := range strings.FieldsSeq(parents) {
		args = append(args, "-p", parent)
	}
	if _, err := g.Line(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		g.Env = hostgit.Identity()
	}
	hash, err := g.Run(ctx, commit.Message, args...)
	return strings.TrimSpace(hash), err
}

func (o origin) descendsFrom(ctx context.Context, commit string) bool {
	_, err := o.git().Line(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, o.head)
	return err == nil
}

// Base is the first half of [Copy.Commit], and writes nothing. It returns the commit that
// was checked out when the original was copied, or why the patch cannot go on it by itself.
func (c *Copy) Base(ctx context.Context, patch string) (string, error) {
	touched, err := c.origin.touched(ctx, patch)
	if err != nil {
		return "", err
	}
	if c.origin.head == "" {
		return "", errNoCommit
	}
	if names := c.InSubmodules(touched); len(names) > 0 {
		return "", fmt.Errorf("the patch changes a submodule (%s): apply it, and commit there", some(names))
	}
	if names := under(touched, c.origin.uncommitted); len(names) > 0 {
		return "", fmt.Errorf("the patch builds on uncommitted work in %s: commit that first, or apply the patch", some(names))
	}
	if err := c.origin.checkUnfiltered(ctx, touched); err != nil {
		return "", err
	}
	if err := c.testWithoutUncommitted(ctx, patch); err != nil {
		return "", err
	}
	return c.origin.head, nil
}

// touched returns the paths that a patch changes.
func (o origin) touched(ctx context.Context, patch string) ([]string, error) {
	if patch == "" {
		return nil, errors.New("the patch is empty")
	}
	// The git that will apply the patch is asked, since another reader might see other paths in it.
	records, err := o.git().List(ctx, patch, "apply", "--numstat", "-z")
	for i, record := range records { // ADDED, DELETED and PATH
		fields := strings.SplitN(record, "\t", 3)
		records[i] = fields[len(fields)-1]
	}
	return records, err
}

// testWithoutUncommitted tests the patch on a second copy that lacks the uncommitted work.
func (c *Copy) testWithoutUncommitted(ctx context.Context, patch string) error {
	exempt := slices.Concat(c.plan.Absent(), c.plan.Tree.Submodules)
	uncommitted := filter(c.origin.uncommitted, func(name string) bool { return !mirror.Under(name, exempt...) })
	known := c.tested.latestWith(patch) // how the tests fare with that work
	if len(uncommitted) == 0 || known == nil && (c.request.Test == "" || c.foundTests) {
		return nil
	}
	known = cmp.Or(known, &TestResult{Passed: true})
	clean, err := c.reopen(ctx, patch, uncommitted)
	if err != nil {
		return err
	}
	defer clean.Close()
	result, err := clean.test(ctx, selection{targets: known.Targets, existing: true})
	if err == nil && !result.Passed && (known.Passed || len(without(result.Failures, known.Failures)) > 0) {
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
		return fmt.Errorf("git stores %s through a filter, such as Git LFS: apply the patch, and commit it yourself", some(filtered))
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
func (o origin) patchedTree(ctx context.Context, patch string) (string, error) {
	touched, err := o.touched(ctx, patch)
	if err != nil {
		return "", err
	}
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
