// Package graph reads a tree of files into a graph of symbols, joined by
// calls, imports, inheritance and containment.
package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// None stands for no node.
const None = -1

// A Graph is the index of one tree. Nothing changes it once it is built.
type Graph struct {
	// Files are in the order of a walk, and Nodes in the order of their files.
	Files []File
	Nodes []Node
	// Skipped counts the files that were binary or unreadable, and Reused those
	// that the cache held.
	Skipped, Reused int

	named    map[search.Term][]int
	unlinked map[search.Term][]int32 // the callers of each name too common to link
}

// A File is a parsed file in its place.
type File struct {
	*parse.File
	Path string
	Role Role
	// Node is the node of the file itself. Those of its symbols follow it.
	Node int
	// Imported lists the files that define what this one imports, and
	// Importers counts the files that list this one.
	Imported  []int
	Importers int
	// PathWords holds the terms of the path.
	PathWords search.Bag

	contentID string // if the file system knows it
}

// A Node is a symbol with its edges.
type Node struct {
	*parse.Symbol
	File int
	// Parent is the class, function or file that contains the node, or [None].
	Parent int
	// Role is its file's, unless it is a test among other code.
	Role Role
	// Out leads to what the node calls or uses, and In comes from its users.
	Out, In []Edge
	// Supers and Subs are a class's direct bases and subclasses.
	Supers, Subs []int
}

// An Edge leads to another node.
type Edge struct {
	Node int32
	// Call tells a call from another use, such as passing a function.
	Call bool
	// Guesses is zero if scopes and imports lead to the node. For a receiver of
	// unknown type it is the number of methods of that name, each with an edge.
	Guesses uint8
}

// Weight is the chance that the edge is real.
func (e Edge) Weight() float64 { return 1 / float64(1+e.Guesses) }

// FileOf returns the file that holds node n.
func (g *Graph) FileOf(n int) *File { return &g.Files[g.Nodes[n].File] }

// Source returns the lines of node n.
func (g *Graph) Source(n int) string {
	start, end := g.FileOf(n).Span(g.Nodes[n].Symbol)
	return g.FileOf(n).Text[start:end]
}

// Ancestors returns class and its bases, nearest first.
func (g *Graph) Ancestors(class int) []int {
	const limit = 64
	all := []int{class}
	for i := 0; i < len(all); i++ {
		for _, base := range g.Nodes[all[i]].Supers {
			if len(all) < limit && !slices.Contains(all, base) {
				all = append(all, base)
			}
		}
	}
	return all
}

// A Role is the part that a file plays in its repository.
type Role uint8

// The roles.
const (
	Product Role = iota
	Test
	Aside // code that is an example, vendored or generated
	Prose // documents, configuration and data

	// NumRoles is the number of roles.
	NumRoles
)

// roleOf goes by common conventions. A directory called test or testing deep
// in a package often holds the product's own test support, so it is no test.
func roleOf(name string, f *parse.File) Role {
	dirs := strings.Split(path.Dir(name), "/")
	within := func(names ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return slices.Contains(names, dir) })
	}
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	switch {
	case within("tests", "testdata", "__tests__", "__mocks__"), dirs[0] == "test", dirs[0] == "testing", strings.Contains("/"+name, "/src/test/"),
		stem == "tests", stem == "conftest", strings.HasPrefix(stem, "test_"), strings.HasSuffix(stem, "_test"),
		strings.HasSuffix(stem, "_unittest"), strings.HasSuffix(stem, ".test"), strings.HasSuffix(stem, ".spec"):
		return Test
	case f.Language == parse.Text:
		return Prose
	case f.Generated, isVendored(name), within("examples", "benchmarks", "benches"),
		slices.Contains([]string{"doc", "docs", "tutorials", "samples", "build", "dist", "deps"}, dirs[0]):
		return Aside
	}
	return Product
}

func isVendored(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool {
		return dir == "vendor" || dir == "_vendor" || dir == "third_party"
	})
}

// Named returns the definitions whose last name is name.
func (g *Graph) Named(name string) []int {
	return slices.DeleteFunc(slices.Clone(g.named[search.Hash(name)]), func(n int) bool { return g.Nodes[n].Short() != name })
}

// Lookup returns the definitions of a name, which may be qualified by a class
// that defines or inherits it, or by a module or package that it lies in.
func (g *Graph) Lookup(name string) []int {
	parts := strings.Split(name, ".")
	nodes := g.Named(parts[len(parts)-1])
	if len(parts) == 1 {
		return nodes
	}
	qualifier := parts[len(parts)-2]
	var found []int
	classes := g.Named(qualifier)
	if inModule := g.Lookup(strings.Join(parts[max(len(parts)-3, 0):len(parts)-1], ".")); len(inModule) > 0 {
		classes = inModule
	}
	for _, class := range classes {
		for _, owner := range g.Ancestors(class) {
			own := slices.DeleteFunc(slices.Clone(nodes), func(n int) bool { return g.Nodes[n].Parent != owner })
			found = append(found, slices.DeleteFunc(slices.Clone(own), func(n int) bool { return slices.Contains(found, n) })...)
			if len(own) > 0 {
				break // the nearest definitions hide those of further bases
			}
		}
	}
	if len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(nodes, func(n int) bool {
		if strings.HasSuffix("."+g.Nodes[n].Owner(), "."+qualifier) { // a class that the tree does not define
			return false
		}
		file := g.FileOf(n).Path
		return g.Nodes[n].Owner() != "" || !strings.Contains("/"+strings.TrimSuffix(file, path.Ext(file))+"/", "/"+qualifier+"/")
	})
}

// Users returns the edges into node n. For a method whose name is too common
// to be linked by guessing, it adds a guess from each call of that name on a
// receiver of unknown type.
func (g *Graph) Users(n int) []Edge {
	node := g.Nodes[n]
	edges := slices.Clone(node.In)
	for _, from := range g.unlinked[search.Hash(node.Short())] {
		related := g.FileOf(int(from)).Language.Family() == g.FileOf(n).Language.Family()
		if node.Kind == parse.Method && related && int(from) != n && !slices.ContainsFunc(node.In, func(e Edge) bool { return e.Node == from }) {
			edges = append(edges, Edge{Node: from, Call: true, Guesses: maxGuesses + 1})
		}
	}
	return edges
}
