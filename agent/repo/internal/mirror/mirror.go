// Package mirror copies a work tree for a model to work on, without its git
// directories, secrets, virtualenvs and caches, and without what git ignores but
// for the dependencies and builds that its toolchain needs.
//
// [Scan] makes a [Plan] of what to copy, by the rules in rules.go. A [Sync] keeps
// the copy and the work tree alike afterwards.
package mirror

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// Limits on what is copied.
const (
	maxBytes = 10 << 30
	maxFiles = 1_000_000
)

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
	frozen           string // the file that holds the entries that are not Built, if they are not read from root
	include, exclude globs
	// synced is set in the scans of a [Sync], which keep what it has and is
	// unchanged, and do not walk Built.
	synced         map[string]pair
	entries        []entry
	bytes          int64
	skipped, built string // the last such directories that the walk has entered
}

// An entry is a file, link or directory that is copied.
type entry struct {
	name  string
	info  fs.FileInfo
	built string // the path in Built that it lies under, if any
	// Once the plan is frozen, these say where its content or its link's target is kept.
	offset, length int64
}

// Scan plans the copy of root. The globs are the user's, as in .gitignore, and
// include outranks every reason to leave something out.
func Scan(ctx context.Context, root string, include, exclude []string) (*Plan, error) {
	included, includeErr := compile(include)
	excluded, excludeErr := compile(exclude)
	if err := cmp.Or(includeErr, excludeErr); err != nil {
		return nil, err
	}
	p := &Plan{root: root, include: included, exclude: excluded}
	err := p.scan(ctx)
	p.dropBuiltSecrets()
	return p, err
}

// scan walks the root in lexical order, which has each directory before its contents.
func (p *Plan) scan(ctx context.Context) (err error) {
	p.Tree, err = hostgit.ReadTree(ctx, p.root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(p.root, func(file string, d fs.DirEntry, err error) error {
		if file == p.root || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		name, _ := filepath.Rel(p.root, file)
		name = filepath.ToSlash(name)
		if err != nil {
			p.Unreadable = append(p.Unreadable, name)
			return nil
		}
		info, err := d.Info()
		switch {
		case err != nil: // it has just been removed
			return nil
		case same(info, p.synced[name][original]) || !p.leavesOut(name, d):
			return p.add(name, info)
		case !d.IsDir():
			return nil
		case !Under(name, p.skipped):
			p.skipped = name
		}
		// Only a path that is spelled out reaches into a folder of keys or a virtualenv.
		onlyIgnored := len(p.Ignored) > 0 && p.Ignored[len(p.Ignored)-1] == p.skipped
		if !isGit(name) && (p.include.reachesInto(name) || onlyIgnored && p.include.mayMatchBelow(name)) {
			return nil
		}
		return fs.SkipDir
	})
}

// add takes an entry into the plan. Past a limit it fails, and names the largest
// part of the root so far.
func (p *Plan) add(name string, info fs.FileInfo) error {
	e := entry{name: name, info: info}
	if Under(name, p.built) {
		e.built = p.built
	}
	p.entries = append(p.entries, e)
	p.bytes += info.Size()
	if p.bytes <= maxBytes && len(p.entries) <= maxFiles {
		return nil
	}
	sizes := map[string]int64{}
	for _, e := range p.entries {
		top, _, _ := strings.Cut(e.name, "/")
		sizes[top] += e.info.Size()
	}
	largest := slices.MaxFunc(slices.Sorted(maps.Keys(sizes)), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	return fmt.Errorf("%s has over %d GiB or %d files: exclude what the tests do not need, such as %s",
		p.root, maxBytes>>30, maxFiles, largest)
}

// Under reports whether name is one of dirs or lies in one.
func Under(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return dir != "" && strings.HasPrefix(name+"/", dir+"/") })
}

// Absent returns the paths that the root has and the copy has not, but for
// those that are only ignored.
func (p *Plan) Absent() []string {
	return slices.Concat(p.Secrets, p.Excluded, p.Unreadable, p.Venvs, p.Pinned)
}

// Has reports whether the project has a file whose base name matches a pattern.
func (p *Plan) Has(pattern string) bool {
	return slices.ContainsFunc(p.entries, func(e entry) bool { return isNamed(e.name, pattern) && !vendored(e.name) })
}

// Files counts the files and links that are copied.
func (p *Plan) Files() (n int) {
	for _, e := range p.entries {
		if !e.info.IsDir() {
			n++
		}
	}
	return n
}
