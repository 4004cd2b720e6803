package mirror

// This file decides what a copy leaves out.

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/secretfile"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// leavesOut decides on one entry, and notes the reason. The first rule that applies wins.
func (p *Plan) leavesOut(name string, d fs.DirEntry) bool {
	file := filepath.Join(p.root, name)
	holds := func(mark string) bool { return !d.Type().IsRegular() && hostfs.Exists(file, mark) }
	var reason *[]string
	switch {
	case isGit(name) || isSpecial(d):
		return true
	case p.include.match(name):
		return false
	case Under(name, p.skipped):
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
	case secretfile.Is(file, name, d):
		reason = &p.Secrets
	case Under(name, p.built) || !p.Tree.Ignores(name) || d.IsDir() && isEmpty(file):
		return false
	case needed(file, d):
		p.Built, p.built = append(p.Built, name), name
		return p.synced != nil // a Sync leaves these alone
	default:
		reason = &p.Ignored
	}
	*reason = append(*reason, name)
	return true
}

// vendored reports whether a path lies among published packages, which hold no
// secret of the user's.
func vendored(name string) bool { return strings.Contains("/"+name, "/node_modules/") }

// isGit folds case, as the file systems of macOS and Windows do.
func isGit(name string) bool { return strings.EqualFold(path.Base(name), ".git") }

// isSpecial reports a pipe, a socket or a device.
func isSpecial(d fs.DirEntry) bool { return d.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 }

var caches = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox"}

// isCache counts those of bundlers, which write the values in .env into them.
func isCache(name string) bool {
	return slices.Contains(caches, path.Base(name)) || strings.HasSuffix("/"+name, "/node_modules/.cache")
}

func isEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && len(entries) == 0
}

// globs holds the user's patterns in the syntax of package doublestar.
type globs []string

// asInGit makes doublestar read a pattern as git does.
var asInGit = strings.NewReplacer(
	// What is escaped already stays so.
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `\[`, `\[`,
	// Braces are literal, as in a folder such as {{cookiecutter.name}}.
	"{", `\{`, "}", `\}`,
	// A negated class matches no slash. A bracket or a dash is literal only if it stays first.
	"[!]", "[!]/", "[!-", "[!-/", "[!", "[!/", "[^", "[^/",
)

// compile translates patterns as in .gitignore.
func compile(patterns []string) (g globs, err error) {
	for _, pattern := range patterns {
		text := strings.TrimSuffix(filepath.ToSlash(pattern), "/")
		if _, err := path.Match(text, ""); err != nil || text == "" {
			return nil, fmt.Errorf("%q is not a valid glob", pattern)
		}
		if !strings.Contains(text, "/") {
			text = "**/" + text
		}
		text = strings.TrimPrefix(path.Clean(text), "/")
		if strings.HasSuffix(text, "/**") { // for git that is what a directory holds, without the directory
			text = strings.TrimSuffix(text, "*")
		}
		g = append(g, asInGit.Replace(text))
	}
	return g, nil
}

// match reports whether a pattern matches name or a directory above it.
func (g globs) match(name string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

// reachesInto reports whether a pattern spells out a path below dir.
func (g globs) reachesInto(dir string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool { return strings.HasPrefix(pattern, asInGit.Replace(dir)+"/") })
}

// mayMatchBelow reports whether a pattern could match a path below dir.
func (g globs) mayMatchBelow(dir string) bool {
	for _, pattern := range g {
		for above := path.Dir(pattern); above != "."; above = path.Dir(above) {
			// With the slash, a pattern that ends in ** matches the directory before that too.
			if doublestar.MatchUnvalidated(above, dir) || doublestar.MatchUnvalidated(above, dir+"/") {
				return true
			}
		}
	}
	return false
}

// needs lists what a toolchain cannot make again without a network or a step
// that the test command lacks. Each entry counts only beside one of its
// manifests, if it has any. The builds of Maven, Gradle and setuptools are absent: their tests
// do without, and their folders hold copies of the project's settings.
var needs = []struct{ manifests, folders, files string }{
	{"", "{node_modules,*.egg-info}", "{*.so,*.so.[0-9]*,*.dylib,*.pyd,*.node,_version.py}"},
	{"package.json", "{dist,build,lib,out,.yarn}", ".pnp.*"},
	{"Cargo.toml", "{target,vendor}", "Cargo.lock"},
	{"{go.mod,go.work,composer.json,Gemfile}", "vendor", "{go.sum,go.work,go.work.sum,Gemfile.lock}"},
	{"{meson.build,Makefile,GNUmakefile,configure}", "{build,builddir}", ""},
	{"{mix.exs,rebar.config,dune-project}", "{deps,_build}", ""},
	{"{maven,gradle}-wrapper.properties", "", "{maven,gradle}-wrapper.jar"},
	{"Package.swift", ".build", ""},
	{"pubspec.yaml", ".dart_tool", "pubspec.lock"},
	{"*.{csproj,fsproj}", "obj", ""},
}

// needed reports whether an ignored entry belongs to the project's toolchain.
func needed(file string, d fs.DirEntry) bool {
	for _, need := range needs {
		// A link may stand for either.
		named := !d.Type().IsRegular() && isNamed(d.Name(), need.folders) || !d.IsDir() && isNamed(d.Name(), need.files)
		if named && (need.manifests == "" || hasEntry(filepath.Dir(file), need.manifests)) {
			return true
		}
	}
	return false
}

// isNamed reports whether the last element of a path matches a glob.
func isNamed(name, glob string) bool { return doublestar.MatchUnvalidated(glob, filepath.Base(name)) }

func hasEntry(dir, glob string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isNamed(e.Name(), glob) })
}

// outputs are the folders in needs that are made from the project's own files.
const outputs = "{dist,build,lib,out,builddir,_build,obj}"

// dropBuiltSecrets leaves out what a build has made from a file that is left out,
// such as dist/keys.js from src/keys.ts, and bundles that hold a secret of .env.
func (p *Plan) dropBuiltSecrets() {
	leftOut := map[string]bool{}
	for _, name := range slices.Concat(p.Secrets, p.Ignored) {
		leftOut[name] = true
	}
	values := p.envSecrets()
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
		if e.built == "" || !isNamed(e.built, outputs) || !e.info.Mode().IsRegular() || p.include.match(e.name) {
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

// envSecrets returns the keys, tokens and passwords in the files that are left out as secret.
func (p *Plan) envSecrets() (values [][]byte) {
	for _, name := range p.Secrets {
		if info, err := os.Lstat(filepath.Join(p.root, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text := hostfs.Head(filepath.Join(p.root, name), 1<<20)
		if decoded, err := textfile.Decode(name, text); err == nil {
			text = decoded
		}
		// A secret must be found in what Decode refuses too: beside a comment in Latin-1,
		// or in UTF-16 without a mark, where NULs lie between the letters.
		for _, match := range envSecret.FindAllSubmatch(bytes.ReplaceAll(text, []byte{0}, nil), -1) {
			values = append(values, match[1])
		}
	}
	return values
}

// holdsAny reports whether a file is one that bundlers write, and holds one of values.
func holdsAny(file string, values [][]byte) bool {
	if len(values) == 0 || !isNamed(file, "*.{js,mjs,cjs,map,json,html}") {
		return false
	}
	data, _ := os.ReadFile(file)
	return containsAny(data, values)
}

func containsAny(data []byte, values [][]byte) bool {
	return slices.ContainsFunc(values, func(value []byte) bool { return bytes.Contains(data, value) })
}
