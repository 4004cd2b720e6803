package mirror

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// needs lists what a toolchain cannot make again without a network or a step
// that the test command lacks. Each entry counts only beside one of its
// manifests, if it has any. Maven, Gradle and setuptools are absent: their tests
// do without, and their folders hold copies of the project's settings.
var needs = []struct{ manifests, folders, files string }{
	{"", "node_modules *.egg-info", "*.so *.so.[0-9]* *.dylib *.pyd *.node _version.py"},
	{"package.json", "dist build lib out .yarn", ".pnp.*"},
	{"Cargo.toml", "target vendor", "Cargo.lock"},
	{"go.mod go.work composer.json Gemfile", "vendor", "go.sum go.work go.work.sum Gemfile.lock"},
	{"meson.build Makefile GNUmakefile configure", "build builddir", ""},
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

// outputs are the folders in needs that are made from the project's own files.
const outputs = "dist build lib out builddir _build obj"

// dropBuiltSecrets leaves out what a build has made from a file that is left out,
// such as dist/keys.js from src/keys.ts, and bundles that hold a secret of .env.
func (p *Plan) dropBuiltSecrets() {
	leftOut := map[string]bool{}
	for _, name := range slices.Concat(p.Secrets, p.Ignored) {
		leftOut[name] = true
	}
	values := p.envSecrets()
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
		if !matchesAny(outputs, path.Base(e.built)) || !e.info.Mode().IsRegular() || p.include.match(e.name) {
			return false
		}
		private := holdsAny(filepath.Join(p.root, e.name), values) ||
			slices.ContainsFunc(sourcesOf(e), func(source string) bool { return p.existsIn(source, leftOut) })
		if private {
			p.Ignored = append(p.Ignored, e.name)
		}
		return private
	})
}

// sourcesOf returns the paths from which a built file may have been made: each
// tail of its own, beside its folder or in src.
func sourcesOf(e entry) (sources []string) {
	for tail, more := strings.TrimPrefix(e.name, e.built+"/"), true; more; _, tail, more = strings.Cut(tail, "/") {
		for _, dir := range []string{".", "src"} {
			source := path.Join(path.Dir(e.built), dir, tail)
			sources = append(sources, source)
			if stem := compiled.ReplaceAllString(source, ""); stem != source {
				sources = append(sources, stem+".ts", stem+".tsx", stem+".js")
			}
		}
	}
	return sources
}

var compiled = regexp.MustCompile(`\.([cm]?js|d\.ts)(\.map)?$`)

// existsIn reports whether there is such a file, and it is or lies in one of paths.
func (p *Plan) existsIn(name string, paths map[string]bool) bool {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if paths[dir] {
			_, err := os.Lstat(filepath.Join(p.root, name))
			return err == nil
		}
	}
	return false
}

var envSecret = regexp.MustCompile(`(?im)^\s*(?:export\s+)?\w*(?:key|token|secret|passw)\w*\s*=\s*["']?([^\s"']{12,})`)

func (p *Plan) envSecrets() (values [][]byte) {
	for _, name := range p.Secrets {
		if info, err := os.Lstat(filepath.Join(p.root, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, _ := textfile.Read(filepath.Join(p.root, name), 1<<20)
		for _, match := range envSecret.FindAllSubmatch(text, -1) {
			values = append(values, match[1])
		}
	}
	return values
}

func holdsAny(file string, values [][]byte) bool {
	if len(values) == 0 || !matchesAny("*.js *.mjs *.cjs *.map *.json *.html", filepath.Base(file)) {
		return false
	}
	data, _ := os.ReadFile(file)
	return slices.ContainsFunc(values, func(value []byte) bool { return bytes.Contains(data, value) })
}
