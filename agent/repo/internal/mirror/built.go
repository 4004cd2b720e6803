package mirror

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// needs lists what a toolchain cannot make again without a network or a step
// that the test command lacks. Each entry counts only beside one of its
// manifests, if it has any. Maven and Gradle are absent: they build as they test,
// and their folders hold copies of the project's settings.
var needs = []struct{ manifests, folders, files string }{
	{"", "node_modules *.egg-info", "*.so *.so.[0-9]* *.dylib *.pyd *.node _version.py"},
	{"package.json", "dist build lib out .yarn", ".pnp.*"},
	{"Cargo.toml", "target vendor", "Cargo.lock"},
	{"go.mod go.work composer.json Gemfile", "vendor", "go.sum go.work go.work.sum Gemfile.lock"},
	{"setup.py meson.build Makefile GNUmakefile configure", "build builddir", ""},
	{"mix.exs rebar.config dune-project", "deps _build", ""},
	{"Package.swift", ".build", ""},
	{"pubspec.yaml", ".dart_tool", "pubspec.lock"},
	{"*.csproj *.fsproj", "obj", ""},
}

// needed reports whether an ignored entry belongs to the project's toolchain.
func needed(root, name string, d fs.DirEntry) bool {
	for _, need := range needs {
		isLink := d.Type() == fs.ModeSymlink
		folder := (d.IsDir() || isLink) && matchesAny(need.folders, d.Name())
		if !folder && (d.IsDir() || !matchesAny(need.files, d.Name())) {
			continue
		}
		if need.manifests == "" {
			return true
		}
		siblings, _ := os.ReadDir(filepath.Join(root, path.Dir(name)))
		if slices.ContainsFunc(siblings, func(e fs.DirEntry) bool { return matchesAny(need.manifests, e.Name()) }) {
			return true
		}
	}
	return false
}

func matchesAny(patterns, base string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		ok, _ := path.Match(pattern, base)
		return ok
	})
}

// dropBuiltCopies leaves out what a build has copied from a file that is left
// out, such as build/lib/local_settings.py.
func (p *Plan) dropBuiltCopies() {
	type likeness struct {
		base string
		size int64
	}
	private := map[likeness]bool{}
	for _, name := range slices.Concat(p.Secrets, p.Ignored) {
		if info, err := os.Stat(filepath.Join(p.root, name)); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			private[likeness{info.Name(), info.Size()}] = true
		}
	}
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
		copied := e.built && private[likeness{e.info.Name(), e.info.Size()}] && !p.include.match(e.name)
		if copied {
			p.Ignored = append(p.Ignored, e.name)
		}
		return copied
	})
}
