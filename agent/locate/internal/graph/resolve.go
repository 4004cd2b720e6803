package graph

// This file turns the names that a symbol uses into edges.

import (
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// maxGuesses is the most definitions of one name that a use is linked to when
// nothing but the name is known.
const maxGuesses = 6

// use turns references into edges.
func (l *linker) use() {
	var out []Edge
	for i := range l.Nodes {
		n := &l.Nodes[i]
		out = out[:0]
		for _, ref := range n.Refs {
			if l.named[ref.Name] == nil && ref.Qualifier != parse.Bare && !ref.Path {
				continue // most are of what the tree does not define
			}
			if target, guess := l.resolve(i, ref); guess {
				out = l.guess(out, i, ref)
			} else if target != None && l.Nodes[target].Kind != parse.Module && (ref.Call || ref.Path || !l.hasFieldLike(target)) {
				for ; target != None; target = at(l.overloaded, target) {
					out = append(out, Edge{Node: int32(target), Call: ref.Call})
				}
			}
		}
		n.Out = merge(slices.DeleteFunc(out, func(e Edge) bool { return int(e.Node) == i }))
		for _, e := range n.Out {
			to := &l.Nodes[e.Node]
			e.Node = int32(i)
			to.In = append(to.In, e)
		}
	}
}

// hasFieldLike reports whether node is a method whose name, if it is not called, means a field.
func (l *linker) hasFieldLike(node int) bool {
	family := l.FileOf(node).Language.Family()
	return l.Nodes[node].Kind == parse.Method && (family == parse.Rust || family == parse.Java || family == parse.C)
}

// resolve returns what a reference in node from means. Failing that, it reports
// whether another definition of that name might be meant.
func (l *linker) resolve(from int, ref parse.Ref) (node int, guess bool) {
	f := l.FileOf(from)
	switch ref.Qualifier {
	case parse.Bare:
		node = l.visible(from, ref.Name)
		return node, node == None && l.named[ref.Name] != nil && l.mayBeAnywhere(f, ref)
	case parse.Self:
		node = l.member(l.classAround(from), ref.Name, 0)
		return node, node == None && ref.Call
	case parse.Super:
		return l.member(l.classAround(from), ref.Name, 1), false
	case parse.Unknown:
		return None, true
	}
	owner := l.visible(from, ref.Qualifier)
	node = l.within(owner, ref.Name, 0)
	switch {
	case node == None && ref.Path:
		if imp := l.imports[slotOf(f.Node, ref.Qualifier)]; imp != nil && l.modules.isForeign(f, imp) {
			return None, false
		}
		node = l.byQualifier(f, ref)
		return node, node == None && owner == None
	case owner == None:
		imp := l.imports[slotOf(f.Node, ref.Qualifier)]
		return None, imp == nil || imp.Member != "" // not if it is a module from outside
	}
	return node, node == None && l.Nodes[owner].Kind != parse.Module
}

// mayBeAnywhere reports whether a name that f neither defines nor is seen to import may be
// another file's: through an import that leads nowhere, or because all files share a scope.
func (l *linker) mayBeAnywhere(f *File, ref parse.Ref) bool {
	family := f.Language.Family()
	shared := family == parse.C || family == parse.TypeScript && len(f.Imports) == 0
	imp := l.imports[slotOf(f.Node, ref.Name)]
	return ref.Call && family.Queried() && (shared || imp != nil && !l.modules.isForeign(f, imp))
}

// classAround returns the class that self or this means in a node.
func (l *linker) classAround(node int) int {
	for node = l.Nodes[node].Parent; node != None && l.Nodes[node].Kind != parse.Class; {
		node = l.Nodes[node].Parent
	}
	return node
}

// visible returns what a name means by itself in node from.
func (l *linker) visible(from int, name search.Term) int {
	f := l.FileOf(from)
	family := f.Language.Family()
	if !family.Queried() || l.named[name] == nil {
		return l.lookup(f, name, 0)
	}
	for scope := from; l.Nodes[scope].Kind != parse.Module; scope = l.Nodes[scope].Parent {
		node := None
		if l.Nodes[scope].Kind != parse.Class {
			node = at(l.members, slotOf(scope, name))
		} else if family == parse.Java || family == parse.C { // where a member needs no this
			node = l.member(scope, name, 0)
		}
		if node != None {
			return node
		}
	}
	node := l.lookup(f, name, 0)
	if node == None && family == parse.C {
		return l.global(f, name)
	}
	return node
}

// global returns the definition that C or C++ would link a name to: the only one, or the
// only one that goes with a header which f includes.
func (l *linker) global(f *File, name search.Term) int {
	if node, ok := l.resolved[slotOf(f.Node, name)]; ok {
		return node
	}
	all := l.free[name]
	all = slices.DeleteFunc(slices.Clone(all[:min(len(all), 100)]), func(n int) bool {
		other := l.FileOf(n)
		return other.Language.Family() != parse.C || l.Nodes[n].Private && !strings.HasPrefix(path.Ext(other.Path), ".h")
	})
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	included := slices.DeleteFunc(slices.Clone(all), func(n int) bool {
		own := stem(l.FileOf(n).Path)
		return own != stem(f.Path) && !slices.ContainsFunc(f.Imports, func(imp parse.Import) bool { return stem(imp.Module) == own })
	})
	if len(included) > 0 {
		all = included
	}
	node := None
	// Definitions in one file are overloads. A plain word is as likely the name of a variable.
	if last := len(all) - 1; last >= 0 && l.Nodes[all[0]].File == l.Nodes[all[last]].File && (len(included) > 0 || !isPlainWord(l.Nodes[all[0]].Name)) {
		node = all[last]
	}
	l.resolved[slotOf(f.Node, name)] = node
	return node
}

func isPlainWord(name string) bool { return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") == "" }

// byQualifier returns what a crate or a module of Rust that needs no import has under the
// name, or else the one definition whose class or module has the qualifier's name.
func (l *linker) byQualifier(f *File, ref parse.Ref) int {
	if root, ok := l.modules.roots[ref.Qualifier]; ok && f.Language == parse.Rust {
		return l.within(l.modules.find(f, root), ref.Name, 0)
	}
	all := l.qualified[slot(ref.Qualifier)<<32|slot(ref.Name)]
	if last := len(all) - 1; last >= 0 && l.Nodes[all[0]].File == l.Nodes[all[last]].File && l.FileOf(all[0]).Language.Family() == f.Language.Family() {
		return all[last]
	}
	return None
}

// guess adds to out an edge to each definition that ref may mean. If there are too many
// methods, it only notes the caller for [Graph.Users].
func (l *linker) guess(out []Edge, from int, ref parse.Ref) []Edge {
	candidates, isFree := l.methods[ref.Name], ref.Qualifier == parse.Bare || ref.Path
	if isFree {
		candidates = l.free[ref.Name]
	}
	if len(candidates) > maxGuesses {
		if callers := l.unlinked[ref.Name]; ref.Call && !isFree && (len(callers) == 0 || callers[len(callers)-1] != int32(from)) {
			l.unlinked[ref.Name] = append(callers, int32(from))
		}
		return out
	}
	for _, n := range candidates {
		if l.FileOf(n).Language.Family() == l.FileOf(from).Language.Family() && !l.Nodes[n].Private && (ref.Call || !l.hasFieldLike(n)) {
			out = append(out, Edge{Node: int32(n), Call: ref.Call, Guesses: uint8(len(candidates))})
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
