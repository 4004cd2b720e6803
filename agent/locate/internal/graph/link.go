package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// maxGuesses is the most methods of one name that a call on a receiver of
// unknown type is linked to.
const maxGuesses = 6

// A linker resolves names to nodes, as far as that can be done without types.
type linker struct {
	*Graph
	modules   *modules
	members   map[slot]int // what files, packages and classes define
	imports   map[slot]*parse.Import
	resolved  map[slot]int          // what imports have been found to bind
	stars     map[int][]int         // the modules of which a file imports everything
	methods   map[search.Term][]int // by name, but for those of tests
	ancestors map[int][]int         // remembers [Graph.Ancestors]
}

// A slot is a name in the scope of a node.
type slot uint64

func slotOf(owner int, name search.Term) slot { return slot(owner)<<32 | slot(name) }

// link fills in the nodes and edges of a graph that has its files.
func link(g *Graph) {
	g.named, g.unlinked = map[search.Term][]int{}, map[search.Term][]int32{}
	for i, f := range g.Files {
		g.Files[i].Node = len(g.Nodes)
		for j := range f.Symbols {
			g.Nodes = append(g.Nodes, Node{Symbol: &f.Symbols[j], File: i, Parent: None})
		}
	}
	l := &linker{
		Graph: g, modules: newModules(g), members: make(map[slot]int, len(g.Nodes)), imports: map[slot]*parse.Import{},
		resolved: map[slot]int{}, stars: map[int][]int{}, methods: map[search.Term][]int{}, ancestors: map[int][]int{},
	}
	l.define(func(n *Node) bool { return n.Kind != parse.Method || g.Files[n.File].Language != parse.Go })
	// A Go method may come before its type, even in another file.
	l.define(func(n *Node) bool { return n.Kind == parse.Method && g.Files[n.File].Language == parse.Go })
	l.bindImports()
	l.inherit()
	l.use()
}

// define enters the chosen nodes in the scopes of their containers.
func (l *linker) define(chosen func(*Node) bool) {
	for i := range l.Nodes {
		n := &l.Nodes[i]
		if n.Kind == parse.Module || !chosen(n) {
			continue
		}
		f, name := &l.Files[n.File], search.Hash(n.Short())
		l.named[name] = append(l.named[name], i)
		owner := l.modules.scope(f)
		n.Parent = f.Node
		if n.Owner() != "" {
			for class := range strings.SplitSeq(n.Owner(), ".") {
				owner = at(l.members, slotOf(owner, search.Hash(class)))
			}
			if owner == None {
				continue
			}
			n.Parent = owner
		}
		l.members[slotOf(owner, name)] = i
		if n.Kind == parse.Method && f.Role != Test {
			l.methods[name] = append(l.methods[name], i)
		}
	}
}

// bindImports enters each file's imports in its scope, and then finds the files that
// they lead to. An import may lead through those of another file.
func (l *linker) bindImports() {
	for i := range l.Files {
		f := &l.Files[i]
		for j, imp := range f.Imports {
			if imp.Name != "*" {
				l.imports[slotOf(f.Node, search.Hash(imp.Name))] = &f.Imports[j]
			} else if module := l.modules.find(f, imp.Module); module != None {
				l.stars[f.Node] = append(l.stars[f.Node], module)
			}
		}
	}
	for i := range l.Files {
		f := &l.Files[i]
		for j := range f.Imports {
			target := l.imported(f, &f.Imports[j], 0)
			if target == None {
				target = l.modules.find(f, f.Imports[j].Module)
			}
			if target != None && l.Nodes[target].File != i {
				f.Imported = append(f.Imported, l.Nodes[target].File)
			}
		}
		slices.Sort(f.Imported)
		f.Imported = slices.Compact(f.Imported)
		for _, file := range f.Imported {
			l.Files[file].Importers++
		}
	}
}

// imported returns what an import of f binds.
func (l *linker) imported(f *File, imp *parse.Import, depth int) int {
	module := l.modules.find(f, imp.Module)
	if imp.Member == "" {
		return module
	}
	if module != None && module != f.Node {
		if node := l.lookup(l.FileOf(module), search.Hash(imp.Member), depth+1); node != None {
			return node
		}
	}
	// The member may be a module itself, as in "from . import util".
	return l.modules.find(f, strings.TrimSuffix(imp.Module, ".")+"."+imp.Member)
}

// lookup returns what name means at the top level of f, following imports.
func (l *linker) lookup(f *File, name search.Term, depth int) int {
	if node, ok := l.members[slotOf(l.modules.scope(f), name)]; ok {
		return node
	}
	here := slotOf(f.Node, name)
	imp := l.imports[here]
	if imp == nil && (len(l.stars[f.Node]) == 0 || l.named[name] == nil) || depth > 16 {
		return None
	}
	if node, ok := l.resolved[here]; ok {
		return node
	}
	l.resolved[here] = None // ends a cycle of imports
	node := None
	if imp != nil {
		node = l.imported(f, imp, depth)
	}
	for _, module := range l.stars[f.Node] {
		if node == None {
			node = l.lookup(l.FileOf(module), name, depth+1)
		}
	}
	l.resolved[here] = node
	return node
}

// inherit joins classes to their bases.
func (l *linker) inherit() {
	for i := range l.Nodes {
		n := &l.Nodes[i]
		for _, ref := range n.Bases {
			if base, _ := l.resolve(i, ref); base != None && base != i && l.Nodes[base].Kind == parse.Class {
				n.Supers, l.Nodes[base].Subs = append(n.Supers, base), append(l.Nodes[base].Subs, i)
			}
		}
	}
	clear(l.ancestors) // made before all bases were known
}

// member finds name in class or its bases, passing over the first skip of them.
func (l *linker) member(class int, name search.Term, skip int) int {
	if class == None || l.Nodes[class].Kind != parse.Class {
		return None
	}
	if l.ancestors[class] == nil {
		l.ancestors[class] = l.Ancestors(class)
	}
	for _, owner := range l.ancestors[class][skip:] {
		if node, ok := l.members[slotOf(owner, name)]; ok {
			return node
		}
	}
	return None
}

// resolve returns what a reference in node from means. Failing that, it reports
// whether any method of that name might be meant.
func (l *linker) resolve(from int, ref parse.Ref) (node int, guess bool) {
	f := l.FileOf(from)
	switch ref.Qualifier {
	case parse.Bare:
		return l.lookup(f, ref.Name, 0), false
	case parse.Self:
		node = l.member(l.Nodes[from].Parent, ref.Name, 0)
		return node, node == None && ref.Call
	case parse.Super:
		return l.member(l.Nodes[from].Parent, ref.Name, 1), false
	case parse.Unknown:
		return None, true
	}
	switch owner := l.lookup(f, ref.Qualifier, 0); {
	case owner == None:
		imp := l.imports[slotOf(f.Node, ref.Qualifier)]
		return None, imp == nil || imp.Member != "" // not if it is a module from outside
	case l.Nodes[owner].Kind == parse.Module:
		return l.lookup(l.FileOf(owner), ref.Name, 0), false
	default:
		node = l.member(owner, ref.Name, 0)
		return node, node == None
	}
}

// use turns references into edges.
func (l *linker) use() {
	var out []Edge
	for i := range l.Nodes {
		n := &l.Nodes[i]
		out = out[:0]
		for _, ref := range n.Refs {
			if target, guess := l.resolve(i, ref); guess {
				out = l.guess(out, i, ref)
			} else if target != None && target != i && l.Nodes[target].Kind != parse.Module {
				out = append(out, Edge{Node: int32(target), Call: ref.Call})
			}
		}
		n.Out = merge(out)
		for _, e := range n.Out {
			to := &l.Nodes[e.Node]
			e.Node = int32(i)
			to.In = append(to.In, e)
		}
	}
}

// guess adds to out an edge to each method that ref may mean. If there are too many,
// it only notes the caller for [Graph.Users].
func (l *linker) guess(out []Edge, from int, ref parse.Ref) []Edge {
	methods := l.methods[ref.Name]
	if len(methods) > maxGuesses {
		if callers := l.unlinked[ref.Name]; ref.Call && (len(callers) == 0 || callers[len(callers)-1] != int32(from)) {
			l.unlinked[ref.Name] = append(callers, int32(from))
		}
		return out
	}
	for _, m := range methods {
		if m != from && l.FileOf(m).Language == l.FileOf(from).Language {
			out = append(out, Edge{Node: int32(m), Call: ref.Call, Guesses: uint8(len(methods))})
		}
	}
	return out
}

// merge returns one edge to each node: the surest.
func merge(edges []Edge) []Edge {
	slices.SortFunc(edges, func(a, b Edge) int { return int(a.Node - b.Node) })
	merged := make([]Edge, 0, len(edges))
	for _, e := range edges {
		if last := len(merged) - 1; last >= 0 && merged[last].Node == e.Node {
			merged[last].Call, merged[last].Guesses = merged[last].Call || e.Call, min(merged[last].Guesses, e.Guesses)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

// modules finds the node of the module that an import names. A Go package is
// known by the node of its first file.
type modules struct {
	byPath   map[string]int // Python, by path without .py or /__init__.py
	absolute map[string]int // Python, by the end of that path which imports it
	packages map[string]int // Go, by directory
}

func newModules(g *Graph) *modules {
	m := &modules{byPath: map[string]int{}, absolute: map[string]int{}, packages: map[string]int{}}
	for _, f := range g.Files {
		switch f.Language {
		case parse.Python:
			m.byPath[ModulePath(f.Path)] = f.Node
		case parse.Go:
			if _, ok := m.packages[path.Dir(f.Path)]; !ok {
				m.packages[path.Dir(f.Path)] = f.Node
			}
		}
	}
	// Any directory that is no package may be on sys.path. Where two modules
	// would have one name, the one nearer the root takes it.
	for _, f := range g.Files {
		if f.Language != parse.Python {
			continue
		}
		full := ModulePath(f.Path)
		for rest, more := full, true; more; _, rest, more = strings.Cut(rest, "/") {
			if _, inPackage := m.byPath[strings.TrimSuffix(full[:len(full)-len(rest)], "/")]; inPackage {
				continue
			}
			if other, taken := m.absolute[rest]; !taken || strings.Count(f.Path, "/") < strings.Count(g.FileOf(other).Path, "/") {
				m.absolute[rest] = f.Node
			}
		}
	}
	return m
}

// ModulePath returns the path of the Python module that file is.
func ModulePath(file string) string {
	if path.Base(file) == "__init__.py" {
		return path.Dir(file)
	}
	return strings.TrimSuffix(file, path.Ext(file))
}

// scope returns the node that owns the top-level names of f.
func (m *modules) scope(f *File) int {
	if f.Language == parse.Go {
		return m.packages[path.Dir(f.Path)]
	}
	return f.Node
}

// find returns the module that f imports under the given spelling, or [None].
func (m *modules) find(f *File, module string) int {
	if f.Language == parse.Go {
		// The longest end of the import path that is a directory counts. A path of one
		// element belongs to the standard library.
		for _, rest, more := strings.Cut(module, "/"); more; _, rest, more = strings.Cut(rest, "/") {
			if node, ok := m.packages[rest]; ok {
				return node
			}
		}
		return None
	}
	name := strings.TrimLeft(module, ".")
	dots := len(module) - len(name)
	name = strings.ReplaceAll(name, ".", "/")
	if dots > 0 {
		return at(m.byPath, path.Join(f.Path, strings.Repeat("../", dots), name))
	}
	return at(m.absolute, name)
}

// at returns the node under k, or [None]. A map's own zero would be the first node.
func at[K comparable](nodes map[K]int, k K) int {
	if node, ok := nodes[k]; ok {
		return node
	}
	return None
}
