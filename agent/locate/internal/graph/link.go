package graph

// This file builds the scopes in which names are looked up.

import (
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// A linker resolves names to nodes, as far as that can be done without types.
type linker struct {
	*Graph
	modules    *modules
	members    map[slot]int // what files, packages, classes and functions define
	properties map[slot]int // the methods of objects, which a module may export
	overloaded map[int]int  // leads from a member to the one before it with its name
	imports    map[slot]*parse.Import
	resolved   map[slot]int  // what imports have been found to bind
	stars      map[int][]int // the modules of which a file imports everything
	ancestors  map[int][]int // remembers [Graph.Ancestors]
	// These hold the methods and the top-level definitions by name, but for those of tests.
	methods, free map[search.Term][]int
	qualified     map[slot][]int // those of Rust and C++, by their name and that of their class or module
}

// A slot is a name in the scope of a node.
type slot uint64

func slotOf(owner int, name search.Term) slot { return slot(owner)<<32 | slot(name) }

// link fills in the nodes and edges of a graph that has its files.
func link(g *Graph) {
	g.named, g.unlinked = map[search.Term][]int{}, map[search.Term][]int32{}
	count := 0
	for _, f := range g.Files {
		count += len(f.Symbols)
	}
	g.Nodes = make([]Node, 0, count)
	for i, f := range g.Files {
		g.Files[i].Node = len(g.Nodes)
		for j := range f.Symbols {
			g.Nodes = append(g.Nodes, Node{Symbol: &f.Symbols[j], File: i, Parent: None, Role: f.Role})
			if f.Symbols[j].Test {
				g.Nodes[len(g.Nodes)-1].Role = Test
			}
		}
	}
	l := &linker{
		Graph: g, modules: newModules(g), members: make(map[slot]int, len(g.Nodes)), overloaded: map[int]int{}, properties: map[slot]int{},
		imports: map[slot]*parse.Import{}, resolved: map[slot]int{}, stars: map[int][]int{}, ancestors: map[int][]int{},
		methods: map[search.Term][]int{}, free: map[search.Term][]int{}, qualified: map[slot][]int{},
	}
	// A method may come before its type, even in another file.
	var apart []int
	for i := range l.Nodes {
		if n := &l.Nodes[i]; n.Kind != parse.Module && !l.define(i, l.ownerOf(i)) {
			apart = append(apart, i)
		}
	}
	l.bindImports()
	for _, i := range apart {
		l.define(i, l.distantOwnerOf(i))
	}
	l.inherit()
	l.use()
	l.findImported()
}

// ownerOf returns the node in whose scope node i is defined, if the scope of its file has that.
func (l *linker) ownerOf(i int) int {
	if outer := l.Nodes[i].Outer; outer != 0 {
		return l.FileOf(i).Node + outer
	}
	owner := l.modules.scope(l.FileOf(i))
	if name := l.Nodes[i].Owner(); name != "" {
		for part := range strings.SplitSeq(name, ".") {
			owner = at(l.members, slotOf(owner, search.Hash(part)))
		}
	}
	return owner
}

// distantOwnerOf returns the class of a method that stands apart from it, or what else holds node i.
func (l *linker) distantOwnerOf(i int) int {
	if owner := l.ownerOf(i); owner != None {
		return owner
	}
	f, parts := l.FileOf(i), strings.Split(l.Nodes[i].Owner(), ".")
	owner := l.visible(f.Node, search.Hash(parts[0]))
	for _, part := range parts[1:] {
		owner = at(l.members, slotOf(owner, search.Hash(part)))
	}
	// A class that the tree does not define, such as Vec in impl Trait for Vec, has no scope.
	if owner == None || l.Nodes[owner].Kind == parse.Module || l.Nodes[owner].Parent == None {
		l.Nodes[i].Parent = f.Node
		l.enter(i)
		return None
	}
	return owner
}

// define enters node i in the scope of owner, and reports whether there is one.
func (l *linker) define(i, owner int) bool {
	if owner == None {
		return false
	}
	n, f := &l.Nodes[i], l.FileOf(i)
	n.Parent = f.Node
	if n.Owner() != "" {
		n.Parent = owner
	}
	l.enter(i)
	here := slotOf(owner, search.Hash(n.Short()))
	earlier := at(l.members, here)
	switch family := f.Language.Family(); {
	case !family.Queried():
	case n.Kind == parse.Method && l.Nodes[owner].Kind != parse.Class: // one of an object has no name by itself
		l.properties[here] = i
		return true
	case n.Kind == parse.Method && n.Short() == l.Nodes[owner].Short(): // a constructor must not hide its class
		return true
	case earlier == None:
	case n.Test && !l.Nodes[earlier].Test: // nor a test what it tests
		return true
	case n.Kind != parse.Class && l.Nodes[earlier].Kind != parse.Class && l.overloads(earlier) < maxGuesses:
		l.overloaded[i] = earlier
	}
	l.members[here] = i
	return true
}

func (l *linker) overloads(node int) (count int) {
	for ; node != None; node = at(l.overloaded, node) {
		count++
	}
	return count
}

// enter lists node i under its name.
func (l *linker) enter(i int) {
	n, f := &l.Nodes[i], l.FileOf(i)
	name, qualifier := search.Hash(n.Short()), n.Owner()[strings.LastIndexByte(n.Owner(), '.')+1:]
	l.named[name] = append(l.named[name], i)
	switch {
	case n.Role == Test:
		return
	case n.Kind == parse.Method:
		l.methods[name] = append(l.methods[name], i)
	case qualifier == "" && f.Language.Queried():
		l.free[name], qualifier = append(l.free[name], i), path.Base(ModulePath(f.Path))
	}
	if f.Language == parse.Rust || f.Language == parse.Cpp {
		key := slot(search.Hash(qualifier))<<32 | slot(name)
		l.qualified[key] = append(l.qualified[key], i)
	}
}

// bindImports enters each file's imports in its scope.
func (l *linker) bindImports() {
	for i := range l.Files {
		f := &l.Files[i]
		for j, imp := range f.Imports {
			if imp.Name != "*" && imp.Name != "" {
				l.imports[slotOf(f.Node, search.Hash(imp.Name))] = &f.Imports[j]
			} else if module := l.module(f, imp.Module, maxImportDepth); module != None {
				l.stars[f.Node] = append(l.stars[f.Node], module)
			}
		}
	}
	clear(l.resolved) // made before all imports were known
}

// findImported lists the files that each one imports. An import may lead through those of
// another file. Where it names a package or a header, the file's sure edges tell more.
func (l *linker) findImported() {
	for i := range l.Files {
		f := &l.Files[i]
		if family := f.Language.Family(); family == parse.Go || family == parse.Java || family == parse.C {
			for _, n := range l.Nodes[f.Node : f.Node+len(f.Symbols)] {
				for _, e := range n.Out {
					if e.Guesses == 0 {
						f.Imported = append(f.Imported, l.Nodes[e.Node].File)
					}
				}
			}
		} else {
			for j := range f.Imports {
				if target := first(l.imported(f, &f.Imports[j], 0), l.modules.find(f, f.Imports[j].Module)); target != None {
					f.Imported = append(f.Imported, l.Nodes[target].File)
				}
			}
		}
		slices.Sort(f.Imported)
		f.Imported = slices.DeleteFunc(slices.Compact(f.Imported), func(file int) bool { return file == i })
		for _, file := range f.Imported {
			l.Files[file].Importers++
		}
	}
}

// maxImportDepth bounds the files through which an import is followed.
const maxImportDepth = 16

// module returns what an import of f takes its names from. In Java and Rust that may
// be a class, or a module that another hands on.
func (l *linker) module(f *File, name string, depth int) int {
	node := l.modules.find(f, name)
	if dot := strings.LastIndexByte(name, '.'); node == None && dot > 0 && (f.Language == parse.Java || f.Language == parse.Rust) {
		return l.within(l.module(f, name[:dot], depth), search.Hash(name[dot+1:]), depth)
	}
	return node
}

// imported returns what an import of f binds.
func (l *linker) imported(f *File, imp *parse.Import, depth int) int {
	module := l.module(f, imp.Module, depth)
	if imp.Member == "" {
		return module
	}
	node := None
	if module != f.Node || f.Language != parse.Python {
		node = l.within(module, search.Hash(imp.Member), depth+1)
	}
	switch {
	case node != None:
		return node
	case f.Language.Family() == parse.TypeScript && imp.Member == "default": // which is mostly imported under its own name
		return first(l.within(module, search.Hash(imp.Name), depth+1), module)
	case f.Language.Family() == parse.TypeScript:
		return None
	}
	// The member may be a module itself, as in "from . import util".
	return l.modules.find(f, strings.TrimSuffix(imp.Module, ".")+"."+imp.Member)
}

// within returns what name means in a module or a class.
func (l *linker) within(owner int, name search.Term, depth int) int {
	if owner != None && l.FileOf(owner).Language == parse.Java && l.Nodes[owner].Kind == parse.Module { // a package, and not its first file
		return at(l.members, slotOf(owner, name))
	}
	if owner != None && l.Nodes[owner].Kind == parse.Module {
		return first(l.lookup(l.FileOf(owner), name, depth), at(l.properties, slotOf(owner, name)))
	}
	return l.member(owner, name, 0)
}

// lookup returns what name means at the top level of f, following imports.
func (l *linker) lookup(f *File, name search.Term, depth int) int {
	here := slotOf(f.Node, name)
	own, imp := at(l.members, slotOf(l.modules.scope(f), name)), l.imports[here]
	if own != None && (imp == nil || f.Language != parse.Java) { // there an import hides the package's class
		return own
	}
	if imp == nil && (len(l.stars[f.Node]) == 0 || l.named[name] == nil) || depth > maxImportDepth {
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
			node = l.within(module, name, depth+1)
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
			base, _ := l.resolve(n.Parent, ref)
			if base != None && base != i && l.Nodes[base].Kind == parse.Class && !slices.Contains(n.Supers, base) {
				n.Supers, l.Nodes[base].Subs = append(n.Supers, base), append(l.Nodes[base].Subs, i)
			}
		}
	}
	// These were made before all bases were known.
	clear(l.ancestors)
	clear(l.resolved)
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
