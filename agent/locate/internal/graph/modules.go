package graph

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// modules finds the node of the module that an import names. A package of Go or
// Java is known by the node of its first file.
type modules struct {
	byPath    map[moduleKey]int      // by [ModulePath]
	byEnd     map[moduleKey]int      // by an end of that path under which it may be imported
	packages  map[moduleKey]int      // Go's by directory, and Java's by name
	manifests map[moduleKey]string   // the directories of npm's packages and Cargo's crates, by name
	roots     map[search.Term]string // the names with which a path of Rust can begin
}

// A moduleKey is a name in one family of languages.
type moduleKey struct {
	family parse.Language
	name   string
}

var (
	npmName   = regexp.MustCompile(`(?m)^(?:\{\s*|\t| {1,4})"name"\s*:\s*"([^"]+)"`)
	crateName = regexp.MustCompile(`\[package\][^\[]*?\nname\s*=\s*"([^"]+)"`)
)

func newModules(g *Graph) *modules {
	m := &modules{map[moduleKey]int{}, map[moduleKey]int{}, map[moduleKey]int{}, map[moduleKey]string{}, map[search.Term]string{}}
	m.roots[search.Hash("crate")], m.roots[search.Hash("super")] = "crate", "super"
	for _, f := range slices.Backward(g.Files) { // so that the first of a name keeps it
		switch family := f.Language.Family(); {
		case family == parse.Go, family == parse.Java:
			m.packages[packageOf(&f)] = f.Node
		case family.HasParser():
			if !strings.HasSuffix(f.Path, "/main.rs") || at(m.byPath, moduleKey{family, ModulePath(f.Path)}) == None {
				m.byPath[moduleKey{family, ModulePath(f.Path)}] = f.Node
			}
		case path.Base(f.Path) == "package.json":
			m.addManifest(&f, parse.TypeScript, npmName)
		case path.Base(f.Path) == "Cargo.toml":
			m.addManifest(&f, parse.Rust, crateName)
		}
	}
	// Any directory may be on the path of Python, unless it is a package, or be the root of a
	// bundler's alias. Where two modules would have one name, the one nearer the root takes it.
	for _, f := range g.Files {
		family, full := f.Language.Family(), ModulePath(f.Path)
		if family != parse.Python && family != parse.TypeScript {
			continue
		}
		for rest, more := full, true; more; _, rest, more = strings.Cut(rest, "/") {
			above := moduleKey{family, strings.TrimSuffix(full[:len(full)-len(rest)], "/")}
			if family == parse.Python && at(m.byPath, above) != None {
				continue
			}
			if other := at(m.byEnd, moduleKey{family, rest}); other == None || strings.Count(f.Path, "/") < strings.Count(g.FileOf(other).Path, "/") {
				m.byEnd[moduleKey{family, rest}] = f.Node
			}
		}
	}
	return m
}

func (m *modules) addManifest(f *File, family parse.Language, name *regexp.Regexp) {
	found := name.FindStringSubmatch(f.Text)
	if found == nil {
		return
	}
	if family == parse.Rust {
		found[1] = strings.ReplaceAll(found[1], "-", "_")
		m.roots[search.Hash(found[1])] = found[1]
	}
	m.manifests[moduleKey{family, found[1]}] = path.Dir(f.Path)
}

// ModulePath returns the path of the module that file is: its own without the
// extension, or that of the directory for which it stands.
func ModulePath(file string) string {
	stem := strings.TrimSuffix(file, path.Ext(file))
	switch base := path.Base(file); {
	case base == "__init__.py", base == "mod.rs", base == "lib.rs", base == "main.rs",
		path.Base(stem) == "index" && parse.LanguageOf(file).Family() == parse.TypeScript:
		return path.Dir(file)
	}
	return stem
}

func packageOf(f *File) moduleKey {
	if f.Language == parse.Go {
		return moduleKey{parse.Go, path.Dir(f.Path)}
	}
	return moduleKey{f.Language, f.Package}
}

// scope returns the node that owns the top-level names of f.
func (m *modules) scope(f *File) int {
	if f.Language == parse.Go || f.Language == parse.Java {
		return m.packages[packageOf(f)]
	}
	return f.Node
}

// find returns the module that f imports under the given spelling, or [None].
func (m *modules) find(f *File, module string) int {
	switch f.Language.Family() {
	case parse.Go:
		return m.findGo(module)
	case parse.Python:
		return m.findPython(f, module)
	case parse.TypeScript:
		return m.findScript(f, module)
	case parse.Rust:
		return m.findRust(f, module)
	case parse.Java:
		return at(m.packages, moduleKey{parse.Java, module})
	}
	return None
}

// isForeign reports whether an import that binds nothing is surely of what lies outside the
// tree. In JavaScript that cannot be told from an alias which the bundler knows.
func (m *modules) isForeign(f *File, imp *parse.Import) bool {
	head, _, _ := strings.Cut(imp.Module, ".")
	return f.Language == parse.Java || f.Language == parse.Rust && m.findRust(f, head) == None
}

// findGo takes the longest end of the import path that is a directory. A path of one
// element belongs to the standard library.
func (m *modules) findGo(module string) int {
	for _, rest, more := strings.Cut(module, "/"); more; _, rest, more = strings.Cut(rest, "/") {
		if node, ok := m.packages[moduleKey{parse.Go, rest}]; ok {
			return node
		}
	}
	return None
}

func (m *modules) findPython(f *File, module string) int {
	name := strings.TrimLeft(module, ".")
	dots := len(module) - len(name)
	name = strings.ReplaceAll(name, ".", "/")
	if dots > 0 {
		return at(m.byPath, moduleKey{parse.Python, path.Join(f.Path, strings.Repeat("../", dots), name)})
	}
	return at(m.byEnd, moduleKey{parse.Python, name})
}

// findScript knows relative paths, the packages of a workspace, and aliases such as
// @/cart and src/cart. TypeScript imports cart.ts as ./cart.js.
func (m *modules) findScript(f *File, module string) int {
	byPath := func(parts ...string) int {
		name := path.Join(parts...)
		if parse.LanguageOf(name).Family() != parse.TypeScript {
			name += ".ts"
		}
		return max(at(m.byPath, moduleKey{parse.TypeScript, ModulePath(name)}), at(m.byPath, moduleKey{parse.TypeScript, path.Join(parts...)}))
	}
	if strings.HasPrefix(module, ".") {
		return byPath(path.Dir(f.Path), module)
	}
	for name := module; name != "." && name != "/"; name = path.Dir(name) {
		if dir, ok := m.manifests[moduleKey{parse.TypeScript, name}]; ok {
			rest := strings.TrimPrefix(module, name)
			return first(byPath(dir, "src", rest), byPath(dir, rest), byPath(dir, "lib", rest))
		}
	}
	alias, rest, ok := strings.Cut(module, "/")
	if !ok { // one word is a dependency's name
		return None
	}
	if len(alias) == 1 {
		module = rest
	}
	return at(m.byEnd, moduleKey{parse.TypeScript, strings.TrimSuffix(strings.TrimLeft(module, "@~#$"), ".js")})
}

// findRust follows a path from the crate, the file's own module or another crate of the workspace.
func (m *modules) findRust(f *File, module string) int {
	byPath := func(dir, rest string) int {
		return at(m.byPath, moduleKey{parse.Rust, path.Join(dir, strings.ReplaceAll(strings.ReplaceAll(rest+".", ".", "/"), "super/", "../"))})
	}
	own := ModulePath(f.Path)
	switch head, rest, _ := strings.Cut(module, "."); head {
	case "self":
		return byPath(own, rest)
	case "crate":
		root := own
		for path.Base(root) != "src" && path.Dir(root) != "." {
			root = path.Dir(root)
		}
		return byPath(root, rest)
	default:
		if dir, ok := m.manifests[moduleKey{parse.Rust, head}]; ok && byPath(own, head) == None {
			return byPath(path.Join(dir, "src"), rest)
		}
		return first(byPath(own, module), byPath(path.Dir(f.Path), module)) // the second is from the root of a test's crate
	}
}

// first returns the first of nodes that is one.
func first(nodes ...int) int {
	for _, node := range nodes {
		if node != None {
			return node
		}
	}
	return None
}

// at returns the node under k, or [None]. A map's own zero would be the first node.
func at[K comparable](nodes map[K]int, k K) int {
	if node, ok := nodes[k]; ok {
		return node
	}
	return None
}
