package locate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// An Edge joins two symbols. At the top level of a file, From has the kind
// "file".
type Edge struct {
	From, To Symbol
	// Kind is "calls", "uses" or "inherits".
	Kind string
	// Guess reports that only the name matches: the receiver's type is unknown.
	Guess bool
}

// Callers returns the edges into the definitions of name: sure ones before
// guesses, and the product before its tests. The name may be qualified, as in
// Class.method, module.function or path/file.py:Class.method.
func (ix *Index) Callers(name string) ([]Edge, error) {
	return ix.edges(name, func(n int) (links []link) {
		for _, e := range ix.graph.Users(n) {
			links = append(links, link{int(e.Node), n, kindOf(e), e.Guesses > 0})
		}
		for _, sub := range ix.graph.Nodes[n].Subs {
			links = append(links, link{sub, n, "inherits", false})
		}
		return links
	})
}

// Callees returns the edges out of the definitions of name, likewise. They
// lead only to what the tree defines.
func (ix *Index) Callees(name string) ([]Edge, error) {
	return ix.edges(name, func(n int) (links []link) {
		for _, e := range ix.graph.Nodes[n].Out {
			links = append(links, link{n, int(e.Node), kindOf(e), e.Guesses > 0})
		}
		for _, base := range ix.graph.Nodes[n].Supers {
			links = append(links, link{n, base, "inherits", false})
		}
		return links
	})
}

// A link is an edge between nodes.
type link struct {
	from, to int
	kind     string
	guess    bool
}

func kindOf(e graph.Edge) string {
	if e.Call {
		return "calls"
	}
	return "uses"
}

// maxDefinitions is the most definitions that a name may stand for.
const maxDefinitions = 20

func (ix *Index) edges(name string, linksOf func(n int) []link) ([]Edge, error) {
	nodes := ix.find(name)
	switch {
	case len(nodes) == 0:
		return nil, fmt.Errorf("no function, method or class is called %q", clip.Line(name, 200))
	case len(nodes) > maxDefinitions:
		s := ix.symbol(nodes[0])
		return nil, fmt.Errorf("%d definitions are called %q: qualify it, as in %q", len(nodes), name, s.Path+":"+s.Name)
	}
	var links []link
	for _, n := range nodes {
		links = append(links, linksOf(n)...)
	}
	links = slices.DeleteFunc(links, func(l link) bool { // naming a base class is no further use of it
		return l.kind == "uses" && slices.Contains(ix.graph.Nodes[l.from].Supers, l.to)
	})
	order := func(l link) int {
		place := int(ix.graph.FileOf(l.from).Role)
		if l.guess {
			place += 10
		}
		return place
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(order(a), order(b)) })
	edges := make([]Edge, len(links))
	for i, l := range links {
		edges[i] = Edge{From: ix.symbol(l.from), To: ix.symbol(l.to), Kind: l.kind, Guess: l.guess}
	}
	return edges, nil
}

// find returns the nodes that name stands for: definitions, or else files.
func (ix *Index) find(name string) []int {
	name = strings.TrimSuffix(strings.TrimSpace(name), "()")
	file, symbol, hasFile := strings.Cut(strings.Replace(name, "::", ":", 1), ":")
	if !hasFile {
		file, symbol = "", name
	}
	symbol = strings.ReplaceAll(symbol, "::", ".")
	nodes := slices.DeleteFunc(ix.graph.Lookup(symbol), func(n int) bool { return hasFile && !samePath(ix.graph.FileOf(n).Path, file) })
	if len(nodes) > 0 {
		return nodes
	}
	for _, f := range ix.graph.Files {
		if f.Language != parse.Text && !hasFile && samePath(f.Path, name) {
			nodes = append(nodes, f.Node)
		}
	}
	return nodes
}

// samePath reports whether name is the indexed path, its end, or the path below
// some root.
func samePath(indexed, name string) bool {
	name = strings.TrimPrefix(name, "./")
	return strings.HasSuffix("/"+indexed, "/"+name) || strings.HasPrefix(name, "/") && strings.HasSuffix(name, "/"+indexed)
}
