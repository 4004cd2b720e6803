// Package mirror copies a work tree for a model to work on, without its git
// directories, secrets, virtualenvs and caches, and without what git ignores but
// for the dependencies and builds that its toolchain needs.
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

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// Limits on what is copied.
const (
	MaxBytes = 10 << 30
	MaxFiles = 1_000_000
)

// Rules are the user's say in what is copied. Globs are as in .gitignore, and
// Include outranks every reason to leave something out.
type Rules struct{ Include, Exclude []string }

// A Plan lists what a copy will hold. Its paths are from the root, with slashes.
type Plan struct {
	// Secrets, Ignored, Excluded, Unreadable and Venvs are left out, and so are
	// the build directories in Pinned, which hold the root's absolute path.
	Secrets, Ignored, Excluded, Unreadable, Venvs, Pinned []string
	// Built is what the toolchain needs, and is copied although git ignores it.
	Built []string
	// Tree is git's view of the root.
	Tree *hostgit.Tree

	root             string
	frozen           string // where the entries that are not Built are read from, if not from root
	include, exclude globs
	// synced is set in the scans of a [Sync], which keep what it has and is
	// unchanged, and do not walk Built.
	synced         map[string]pair
	entries        []entry
	bytes          int64
	sizes          map[string]int64 // of each top-level entry
	skipped, built string           // the last such directories that the walk has entered
}

type entry struct {
	name  string
	info  fs.FileInfo
	built string // the path in Built that it lies under, if any
}

// Scan plans the copy of root.
func Scan(ctx context.Context, root string, rules Rules) (p *Plan, err error) {
	p = &Plan{root: root}
	if p.include, err = compile(rules.Include); err != nil {
		return nil, err
	}
	if p.exclude, err = compile(rules.Exclude); err != nil {
		return nil, err
	}
	err = p.scan(ctx)
	p.dropBuiltSecrets()
	return p, err
}

func (p *Plan) scan(ctx context.Context) (err error) {
	if p.Tree, err = hostgit.ReadTree(ctx, p.root); err != nil {
		return err
	}
	p.sizes = map[string]int64{}
	return filepath.WalkDir(p.root, func(file string, d fs.DirEntry, err error) error {
		if file == p.root || ctx.Err() != nil {
			return errorOf(ctx, err)
		}
		name, _ := filepath.Rel(p.root, file)
		name = filepath.ToSlash(name)
		if err != nil {
			p.Unreadable = append(p.Unreadable, name)
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return nil // it has just been removed
		}
		if same(info, p.synced[name].original) || !p.leavesOut(name, d) {
			return p.add(name, info)
		}
		if !d.IsDir() {
			return nil
		}
		if !under(name, p.skipped) {
			p.skipped = name
		}
		// Only a path that is spelled out reaches into a folder of keys or a virtualenv.
		plain := len(p.Ignored) > 0 && p.Ignored[len(p.Ignored)-1] == p.skipped
		if !isGit(name) && (p.include.reachesInto(name) || plain && p.include.mayMatchBelow(name)) {
			return nil
		}
		return fs.SkipDir
	})
}

// under reports whether name is dir or lies in it.
func under(name, dir string) bool { return dir != "" && strings.HasPrefix(name+"/", dir+"/") }

func isGit(name string) bool { return strings.EqualFold(path.Base(name), ".git") }

func errorOf(ctx context.Context, err error) error {
	if err != nil {
		return err
	}
	return ctx.Err()
}

// Absent returns the paths that the root has and the copy has not, but for
// those that are only ignored.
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

// isCache counts those of bundlers, which write the values in .env into them.
func isCache(name string) bool {
	return slices.Contains(caches, path.Base(name)) || strings.HasSuffix("/"+name, "/node_modules/.cache")
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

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
	case isGit(name) || d.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return true
	case p.include.match(name):
		return false
	case under(name, p.skipped):
		return true
	case p.exclude.match(name):
		reason = &p.Excluded
	case isCache(name):
		return true
	case vendored(name):
		return false
	case holds("pyvenv.cfg") || holds("conda-meta"):
		reason = &p.Venvs
	case holds("CMakeCache.txt"):
		reason = &p.Pinned
	case secret(file, name, d):
		reason = &p.Secrets
	case under(name, p.built) || !p.Tree.Ignores(name) || d.IsDir() && isEmpty(file):
		return false
	case needed(p.root, name, d):
		p.Built, p.built = append(p.Built, name), name
		return p.synced != nil
	default:
		reason = &p.Ignored
	}
	*reason = append(*reason, name)
	return true
}

// vendored reports whether a path lies among published packages, which hold no
// secret of the user's.
func vendored(name string) bool { return strings.Contains("/"+name, "/node_modules/") }

func (p *Plan) add(name string, info fs.FileInfo) error {
	top, _, _ := strings.Cut(name, "/")
	e := entry{name: name, info: info}
	if under(name, p.built) {
		e.built = p.built
	}
	p.entries, p.bytes = append(p.entries, e), p.bytes+info.Size()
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
