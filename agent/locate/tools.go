package locate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// maxListed is how many edges a tool lists.
const maxListed = 40

type locateArgs struct {
	Query string `json:"query" jsonschema_description:"a description, identifiers, an error message or a traceback"`
	Top   int    `json:"top,omitempty" jsonschema:"minimum=1,maximum=50,default=10"`
}

type nameArgs struct {
	Name string `json:"name" jsonschema_description:"function, Class.method or path/file.py:Class.method"`
}

// Tools returns the tools locate, callers and callees. They need no model, and
// describe the tree as it was indexed, not as the agent has since edited it.
func (ix *Index) Tools() []agent.Tool {
	tools := []agent.Tool{
		agent.NewTool("locate", "Rank the functions and files that a query is about. Line numbers date from before your edits.",
			func(ctx context.Context, in locateArgs) (string, error) {
				found, err := Locator{Top: in.Top}.Locate(ctx, ix, in.Query)
				return cmp.Or(found.String(), "Nothing in the repository matches."), err
			}),
		agent.NewTool("callers", "List what calls, uses or inherits from a definition.",
			func(_ context.Context, in nameArgs) (string, error) {
				edges, err := ix.Callers(in.Name)
				return listEdges(edges, func(e Edge) string { return fmt.Sprintf("%s %s %s", e.From, e.Kind, e.To.Name) }), err
			}),
		agent.NewTool("callees", "List what a definition calls, uses or inherits from in this repository.",
			func(_ context.Context, in nameArgs) (string, error) {
				edges, err := ix.Callees(in.Name)
				return listEdges(edges, func(e Edge) string { return fmt.Sprintf("%s %s %s", e.From.Name, e.Kind, e.To) }), err
			}),
	}
	for i, tool := range tools {
		tools[i] = agent.Parallel(agent.ReadOnly(tool)) // an Index is safe for concurrent use
	}
	return tools
}

// listEdges words a tool's answer, a line for each edge.
func listEdges(edges []Edge, describe func(Edge) string) string {
	var b strings.Builder
	for _, e := range edges[:min(len(edges), maxListed)] {
		b.WriteString(describe(e))
		if e.Guess {
			b.WriteString(" (perhaps: only the name matches)")
		}
		b.WriteByte('\n')
	}
	if len(edges) > maxListed {
		fmt.Fprintf(&b, "and %d more\n", len(edges)-maxListed)
	}
	return cmp.Or(b.String(), "None found. Calls made by reflection or dynamic dispatch are not seen.")
}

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
func (ix *Index) Callers(name string) ([]Edge, error) { return ix.edges(name, true) }

// Callees returns the edges out of the definitions of name, likewise. They
// lead only to what the tree defines.
func (ix *Index) Callees(name string) ([]Edge, error) { return ix.edges(name, false) }

// maxDefinitions is the most definitions that a name may stand for.
const maxDefinitions = 20

// edges returns the edges into the definitions of name, or out of them.
func (ix *Index) edges(name string, into bool) ([]Edge, error) {
	nodes := ix.find(name)
	switch {
	case len(nodes) == 0:
		return nil, fmt.Errorf("no function, method or class is called %q", clip.Line(name, 200))
	case len(nodes) > maxDefinitions:
		s := ix.symbol(nodes[0])
		return nil, fmt.Errorf("%d definitions are called %q: qualify it, as in %q", len(nodes), name, s.Path+":"+s.Name)
	}
	var sure, guessed [graph.NumRoles][]Edge // by the role of the file that they come from
	add := func(from, to int, kind string, guess bool) {
		if into {
			from, to = to, from
		}
		role, e := ix.graph.FileOf(from).Role, Edge{From: ix.symbol(from), To: ix.symbol(to), Kind: kind, Guess: guess}
		switch {
		case kind == "uses" && slices.Contains(ix.graph.Nodes[from].Supers, to): // naming a base class is no further use of it
		case guess:
			guessed[role] = append(guessed[role], e)
		default:
			sure[role] = append(sure[role], e)
		}
	}
	for _, n := range nodes {
		uses, classes := ix.graph.Nodes[n].Out, ix.graph.Nodes[n].Supers
		if into {
			uses, classes = ix.graph.Users(n), ix.graph.Nodes[n].Subs
		}
		for _, e := range uses {
			add(n, int(e.Node), useKinds[e.Call], e.Guesses > 0)
		}
		for _, class := range classes {
			add(n, class, "inherits", false)
		}
	}
	return slices.Concat(append(sure[:], guessed[:]...)...), nil
}

// useKinds names an edge by whether it is a call.
var useKinds = map[bool]string{true: "calls", false: "uses"}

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
