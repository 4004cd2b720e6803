package mirror

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/agentsmith/agentsmith/internal/secretfile"
	"github.com/agentsmith/agentsmith/internal/set"
)

// A Censor applies a plan's rules to earlier versions of the files, and to files that
// are gone. It is safe for concurrent use, also with the plan's own methods.
type Censor struct {
	plan    *Plan // only for what no method changes
	prefix  string
	dirs    map[string]bool // that are copied
	absent  map[string]bool
	secrets [][]byte // the values in .env and the like
}

// Censor returns the censor for paths from the root.
func (p *Plan) Censor() *Censor {
	c := &Censor{plan: p, dirs: map[string]bool{}, absent: set.Of(p.Absent()), secrets: p.envSecrets()}
	for _, e := range p.entries {
		if e.info.IsDir() {
			c.dirs[e.name] = true
		}
	}
	return c
}

// In returns the censor for paths from dir, as a submodule has them.
func (c Censor) In(dir string) *Censor {
	c.prefix = path.Join(c.prefix, dir)
	return &c
}

// Copies reports whether the copy has a directory, and not a link in its place.
func (c *Censor) Copies(dir string) bool { return c.dirs[path.Join(c.prefix, dir)] }

// Hidden returns those of names that the copy leaves out, or would if they were there.
// That includes what git now ignores: a file is often ignored because it was once
// committed by mistake.
func (c *Censor) Hidden(ctx context.Context, names []string) (map[string]bool, error) {
	hidden := map[string]bool{}
	gone := map[string][]string{} // by the path that git is asked about
	for _, name := range names {
		switch full := path.Join(c.prefix, name); {
		case !filepath.IsLocal(name):
			hidden[name] = true
		case c.plan.include.match(full):
		case c.plan.exclude.match(full) || !vendored(full) && secretfile.Named(full, false) || c.liesInAbsent(full):
			hidden[name] = true
		case !c.plan.Tree.Tracks(full):
			asked := c.upToLink(full)
			gone[asked] = append(gone[asked], name)
		}
	}
	ignored, err := c.plan.Tree.WouldIgnore(ctx, slices.Collect(maps.Keys(gone)))
	for asked := range ignored {
		maps.Copy(hidden, set.Of(gone[asked]))
	}
	return hidden, err
}

func (c *Censor) liesInAbsent(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if c.absent[name] || isCache(name) {
			return true
		}
	}
	return false
}

// upToLink cuts a path at a folder that has become a link, since git answers nothing
// about what lies beyond one.
func (c *Censor) upToLink(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(c.plan.root, dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			name = dir
		}
	}
	return name
}

// Suspects reports whether [Censor.Rejects] could be true of a version of a file.
func (c *Censor) Suspects(name string) bool {
	name = path.Join(c.prefix, name)
	return (len(c.secrets) > 0 || secretfile.MayHoldKey(name)) && !vendored(name) && !c.plan.include.match(name)
}

// Rejects reports whether a version of a file holds a key, or a secret that has since
// moved to .env.
func (c *Censor) Rejects(name string, content []byte) bool {
	return (secretfile.HoldsKey(name, content) && secretfile.MayHoldKey(name) || containsAny(content, c.secrets)) && c.Suspects(name)
}
