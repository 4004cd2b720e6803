package toolchain

// This file spares Go from building its standard library in each copy.

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// BuildCache returns the host path of a copy's own cache of Go's builds.
func BuildCache(copyDir string) string { return toolHome(copyDir, "go-build") }

// CopyCache copies what it can of a cache, if there is one. The rest is built again.
func CopyCache(to, from string) {
	if root, err := os.OpenRoot(from); err == nil { // the project's tests may have left links in it
		defer root.Close()
		_ = os.CopyFS(to, root.FS())
	}
}

// Builds passes Go's builds of a project's dependencies from one copy to others, which
// may be of any commit. It keeps nothing that was compiled from the project itself,
// since that would show a copy of one commit the code of a later one.
type Builds struct {
	// Dir is where the builds are kept, and Copy is the copy at hand.
	Dir, Copy string
	// Modules are the paths of the project's modules.
	Modules []string
}

// Load gives the copy the builds that are kept, if there are any.
func (b *Builds) Load() { CopyCache(BuildCache(b.Copy), b.Dir) }

// Save keeps the copy's builds, unless some are kept already. No model must have
// touched the copy. A failure only leaves later builds slow, and is not reported.
func (b *Builds) Save() {
	cache, err := os.OpenRoot(BuildCache(b.Copy))
	if err != nil {
		return
	}
	defer cache.Close()
	if hostfs.Exists(b.Dir) || os.MkdirAll(filepath.Dir(b.Dir), 0o700) != nil {
		return
	}
	temp, err := os.MkdirTemp(filepath.Dir(b.Dir), "partial-")
	if err != nil {
		return
	}
	defer os.RemoveAll(temp)
	names, _ := fs.Glob(cache.FS(), "??/*-[ad]") // the pattern is valid
	for _, name := range names {
		data, ok := b.dependency(cache, name)
		if !ok {
			continue // Go builds again what its cache has lost
		}
		to := filepath.Join(temp, name)
		if os.MkdirAll(filepath.Dir(to), 0o777) != nil || os.WriteFile(to, data, 0o666) != nil {
			return
		}
	}
	_ = os.Rename(temp, b.Dir) // another process may have been first
}

// dependency returns a file of the cache, unless it stems from the project. All that Go
// compiles names its sources, by their directory or, with -trimpath, by their module.
func (b *Builds) dependency(cache *os.Root, name string) (data []byte, ok bool) {
	const largest = 256 << 20
	if info, err := cache.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil, false
	}
	data, err := cache.ReadFile(name)
	mentions := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	return data, err == nil && !mentions(b.Copy) && !slices.ContainsFunc(b.Modules, mentions)
}
