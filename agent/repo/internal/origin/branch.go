package origin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// CheckBranch reports why no new branch can be called name.
func (r *Repository) CheckBranch(ctx context.Context, name string) error {
	if r.head == "" {
		return errors.New("the repository has no commit to branch from")
	}
	if _, err := r.git().Line(ctx, "check-ref-format", "refs/heads/"+name); err != nil || name == "HEAD" || name[0] == '-' {
		return fmt.Errorf("%q is not a valid name for a branch", name)
	}
	refs, err := r.git().Line(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	for branch := range strings.FieldsSeq(refs) {
		if strings.HasPrefix(branch+"/", name+"/") || strings.HasPrefix(name, branch+"/") {
			return fmt.Errorf("there is a branch %s already", branch)
		}
	}
	return err
}

// Touched returns the paths that a patch changes.
func (r *Repository) Touched(ctx context.Context, patch string) ([]string, error) {
	records, err := r.git().List(ctx, patch, "apply", "--numstat", "-z")
	for i, record := range records {
		fields := strings.SplitN(record, "\t", 3)
		records[i] = fields[len(fields)-1]
	}
	return records, err
}

// Filtered returns those of names that git passes through a filter program.
func (r *Repository) Filtered(ctx context.Context, names []string) (filtered []string, err error) {
	filters := r.filters(ctx)
	fields, err := r.git().List(ctx, hostgit.NulEnded(names), "check-attr", "-z", "--stdin", "filter")
	for record := range slices.Chunk(fields, 3) { // path, attribute, value
		if slices.Contains(filters, record[len(record)-1]) {
			filtered = append(filtered, record[0])
		}
	}
	return filtered, err
}

// filters names the filters that the user has set up.
func (r *Repository) filters(ctx context.Context) (names []string) {
	keys, _ := r.git().List(ctx, "", "config", "-z", "--name-only", "--get-regexp", `^filter\..+\.`) // it fails if there are none
	for _, key := range keys {
		names = append(names, key[len("filter."):strings.LastIndex(key, ".")])
	}
	return slices.Compact(names)
}

// Branch commits a patch on top of the commit that was checked out at [Read],
// as a new branch, and returns the commit's hash.
func (r *Repository) Branch(ctx context.Context, name, message, patch string) (string, error) {
	tree, err := r.patchedTree(ctx, patch)
	if err != nil {
		return "", err
	}
	g := r.git()
	if _, err := g.Line(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		g = g.With(standIn...)
	}
	commit, err := g.Run(ctx, message, "commit-tree", tree, "-p", r.head)
	if err != nil {
		return "", err
	}
	commit = strings.TrimSpace(commit)
	_, err = g.Run(ctx, "", "update-ref", "refs/heads/"+name, commit, "") // only if there is none
	return commit, err
}

// patchedTree applies the patch to files checked out for the purpose. It was
// made from a work tree, where line ends and encodings can differ from the blobs.
func (r *Repository) patchedTree(ctx context.Context, patch string) (string, error) {
	touched, err := r.Touched(ctx, patch)
	if err != nil {
		return "", err
	}
	g, remove, err := r.scratch(ctx, "")
	if err != nil {
		return "", err
	}
	defer remove()
	// A filter runs in the patched tree, where it could find a program of the model's.
	for _, name := range r.filters(ctx) {
		for _, off := range []string{".clean=", ".smudge=", ".process=", ".required=false"} {
			g.Settings = append(g.Settings, "filter."+name+off)
		}
	}
	if err := checkout(ctx, g, touched); err != nil {
		return "", err
	}
	if err := r.matchLineEnds(g.Dir, touched); err != nil {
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
func (r *Repository) matchLineEnds(dir string, names []string) error {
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
		saved, err := os.ReadFile(filepath.Join(r.Root, name))
		if err != nil || bytes.Equal(saved, fresh) || !bytes.Equal(unix(saved), unix(fresh)) {
			continue
		}
		if err := root.WriteFile(name, saved, 0o666); err != nil {
			return err
		}
	}
	return nil
}
