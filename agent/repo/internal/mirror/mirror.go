// Package mirror copies a work tree for a model to work on, without its git
// directories, secrets, virtualenvs and caches.
package mirror

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on what is copied.
const (
	MaxBytes = 10 << 30
	MaxFiles = 1_000_000
)

// A Plan lists what a copy will hold. Its paths are from the root, with slashes.
type Plan struct {
	// Secrets, Excluded, Unreadable and Venvs are left out, and so are the
	// build directories in Pinned, which hold the root's absolute path.
	Secrets, Excluded, Unreadable, Venvs, Pinned []string

	root             string
	include, exclude globs
	entries          []entry
	bytes            int64
	sizes            map[string]int64 // of each top-level entry
}

type entry struct {
	name string
	info fs.FileInfo
}

// Scan plans the copy of root. Globs are as in .gitignore, and include outranks
// both exclude and the rules for secrets.
func Scan(ctx context.Context, root string, include, exclude []string) (p *Plan, err error) {
	p = &Plan{root: root, sizes: map[string]int64{}}
	if p.include, err = compile(include); err != nil {
		return nil, err
	}
	if p.exclude, err = compile(exclude); err != nil {
		return nil, err
	}
	return p, filepath.WalkDir(root, func(file string, d fs.DirEntry, err error) error {
		if file == root || ctx.Err() != nil {
			return errorOf(ctx, err)
		}
		name, _ := filepath.Rel(root, file)
		name = filepath.ToSlash(name)
		if err != nil {
			p.Unreadable = append(p.Unreadable, name)
			return nil
		}
		if !p.leavesOut(name, d) {
			return p.add(name, d)
		}
		if d.IsDir() && (d.Name() == ".git" || !p.include.reachesInto(name)) {
			return fs.SkipDir
		}
		return nil
	})
}

func errorOf(ctx context.Context, err error) error {
	if err != nil {
		return err
	}
	return ctx.Err()
}

// Absent returns the paths that the root has and the copy has not.
func (p *Plan) Absent() []string {
	return slices.Concat(p.Secrets, p.Excluded, p.Unreadable, p.Venvs, p.Pinned)
}

// Has reports whether the copy has a file whose base name matches a pattern.
func (p *Plan) Has(pattern string) bool {
	return slices.ContainsFunc(p.entries, func(e entry) bool {
		ok, _ := path.Match(pattern, path.Base(e.name))
		return ok && !vendored(e.name)
	})
}

var caches = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox"}

// leavesOut decides on one entry, and notes the reason.
func (p *Plan) leavesOut(name string, d fs.DirEntry) bool {
	file := filepath.Join(p.root, name)
	holds := func(mark string) bool {
		if d.Type().IsRegular() {
			return false
		}
		_, err := os.Stat(filepath.Join(file, mark))
		return err == nil
	}
	var reason *[]string
	switch {
	case strings.EqualFold(d.Name(), ".git") || d.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return true
	case p.include.match(name):
		return false
	case p.exclude.match(name):
		reason = &p.Excluded
	case d.IsDir() && slices.Contains(caches, d.Name()):
		return true
	case vendored(name):
		return false
	case holds("pyvenv.cfg") || holds("conda-meta"):
		reason = &p.Venvs
	case holds("CMakeCache.txt"):
		reason = &p.Pinned
	case secret(file, name, d):
		reason = &p.Secrets
	default:
		return false
	}
	*reason = append(*reason, name)
	return true
}

// vendored reports whether a path lies among published packages, which hold no
// secret of the user's.
func vendored(name string) bool { return strings.Contains("/"+name, "/node_modules/") }

func (p *Plan) add(name string, d fs.DirEntry) error {
	info, err := d.Info()
	if err != nil {
		return nil // it has just been removed
	}
	top, _, _ := strings.Cut(name, "/")
	p.entries, p.bytes = append(p.entries, entry{name, info}), p.bytes+info.Size()
	p.sizes[top] += info.Size()
	if p.bytes <= MaxBytes && len(p.entries) <= MaxFiles {
		return nil
	}
	for name, size := range p.sizes {
		if size > p.sizes[top] {
			top = name
		}
	}
	return fmt.Errorf("%s has over %d GiB or %d files: exclude what the tests do not need, such as %s",
		p.root, MaxBytes>>30, MaxFiles, top)
}
