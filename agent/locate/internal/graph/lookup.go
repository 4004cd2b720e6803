package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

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
	for _, class := range g.Named(qualifier) {
		for _, owner := range g.Ancestors(class) {
			if i := slices.IndexFunc(nodes, func(n int) bool { return g.Nodes[n].Parent == owner }); i >= 0 {
				if !slices.Contains(found, nodes[i]) {
					found = append(found, nodes[i])
				}
				break
			}
		}
	}
	if len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(nodes, func(n int) bool {
		file := g.FileOf(n).Path
		return g.Nodes[n].Owner() != "" || !strings.Contains("/"+strings.TrimSuffix(file, path.Ext(file))+"/", "/"+qualifier+"/")
	})
}

// Users returns the edges into node n. For a method whose name is too common
// to be linked by guessing, it adds a guess from each call of that name on a
// receiver of unknown type.
func (g *Graph) Users(n int) []Edge {
	node := g.Nodes[n]
	name := search.Hash(node.Short())
	edges := slices.Clone(node.In)
	if node.Kind != parse.Method {
		return edges
	}
	for _, from := range g.unlinked[name] {
		if !slices.ContainsFunc(node.In, func(e Edge) bool { return e.Node == from }) && int(from) != n {
			edges = append(edges, Edge{Node: from, Call: true, Guesses: maxGuesses + 1})
		}
	}
	return edges
}
