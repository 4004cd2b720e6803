package swebench

// This file keeps a project's own releases out of the sandbox of a mined task. They are
// newer than its commit, and so hold its fix.

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/internal/hostfs"
)

var (
	capital      = regexp.MustCompile(`[A-Z]`)
	majorVersion = regexp.MustCompile(`/v\d+$`)
	// topModule matches the file by which Python finds a top-level module or package.
	topModule = regexp.MustCompile(`^(src/)?(\w+)(/__init__)?\.py$`)
)

// withoutModules returns paths that cover dirs, less the releases of those Go modules in a
// module cache. The cache serves the user's other projects, so it often has some.
func withoutModules(dirs, modules []string) (paths []string) {
	for _, dir := range dirs {
		var hidden []string
		for _, module := range modules {
			name := strings.ToLower(capital.ReplaceAllString(majorVersion.ReplaceAllString(module, ""), "!$0")) // as the cache spells it
			for _, glob := range []string{name + "@*", name, "cache/download/" + name} {
				found, _ := fs.Glob(os.DirFS(dir), glob) // a bad pattern is no module's name
				hidden = append(hidden, found...)
			}
		}
		if len(hidden) == 0 || !hostfs.Exists(dir, "cache", "download") {
			paths = append(paths, dir)
			continue
		}
		paths = append(paths, allBut(dir, ".", append(hidden, "cache/vcs"))...) // the last has the clones of private modules
	}
	return paths
}

// allBut returns the paths that cover the entry name of dir, less the hidden entries.
// A sandbox can be given a tree, but not a tree with holes.
func allBut(dir, name string, hidden []string) (paths []string) {
	switch {
	case slices.Contains(hidden, name):
		return nil
	case name != "." && !slices.ContainsFunc(hidden, func(h string) bool { return strings.HasPrefix(h, name+"/") }):
		return []string{filepath.Join(dir, name)}
	}
	entries, _ := os.ReadDir(filepath.Join(dir, name)) // what cannot be listed is left out
	for _, entry := range entries {
		if entry.IsDir() { // the files at these levels are locks, which come and go
			paths = append(paths, allBut(dir, path.Join(name, entry.Name()), hidden)...)
		}
	}
	return paths
}

// checkNotInstalled returns an error if one of dirs has a copy of the project with those
// files of Python. It cannot be hidden like a Go module, since Python must list its folder.
// Fixed names the files that the task's fix changes.
func checkNotInstalled(dirs, python, fixed []string) error {
	for _, file := range python {
		match := topModule.FindStringSubmatch(file)
		if match == nil || !mined.IsCode(file) {
			continue
		}
		// A lone file such as six.py or tasks.py may be anyone's, and gives away only a fix to itself.
		if match[3] == "" && !slices.Contains(fixed, file) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(python), func(f string) bool { return f != file && !strings.HasPrefix(f, match[1]+match[2]+"/") })
		for _, site := range sitePackages(dirs) {
			// A package of someone else's may have the same name, but not most of the same files.
			lacking := slices.DeleteFunc(slices.Clone(own), func(f string) bool { return hostfs.Exists(site, strings.TrimPrefix(f, match[1])) })
			if 2*len(lacking) < len(own) {
				return scriptError(fmt.Sprintf("the project's own %s is installed in %s, where an agent could read the fixes: uninstall it, or install it with pip install -e", match[2], site))
			}
		}
	}
	return nil
}

// sitePackages returns the folders in dirs that Python's packages are installed in.
func sitePackages(dirs []string) (sites []string) {
	for _, dir := range dirs {
		if strings.HasSuffix(dir, "-packages") {
			sites = append(sites, dir)
		}
		for _, glob := range []string{"lib/*/site-packages", "python*/site-packages"} {
			found, _ := fs.Glob(os.DirFS(dir), glob) // the patterns are valid
			for _, site := range found {
				sites = append(sites, filepath.Join(dir, site))
			}
		}
	}
	return sites
}
