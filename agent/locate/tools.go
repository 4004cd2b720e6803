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

// Tools returns the tools locate, callers and callees, which need no model. They
// answer from [Index.Current], and so follow the edits in a sandbox.
func (ix *Index) Tools() []agent.Tool {
	stale := " Line numbers date from before your edits."
	if ix.follower != nil {
		stale = ""
	}
	tools := []agent.Tool{
		agent.NewTool("locate", "Rank the functions and files that a query is about."+stale,
			onCurrent(ix, func(ctx context.Context, ix *Index, in locateArgs) (string, error) {
				found, err := Locator{Top: in.Top}.Locate(ctx, ix, in.Query)
				return cmp.Or(found.String(), "Nothing in the repository matches."), err
			})),
		agent.NewTool("callers", "List what calls, uses or inherits from a definition.",
			onCurrent(ix, func(_ context.Context, ix *Index, in nameArgs) (string, error) {
				edges, err := ix.Callers(in.Name)
				return listEdges(edges, func(e Edge) string { return fmt.Sprintf("%s %s %s", e.From, e.Kind, e.To.Name) }), err
			})),
		agent.NewTool("callees", "List what a definition calls, uses or inherits from in this repository.",
			onCurrent(ix, func(_ context.Context, ix *Index, in nameArgs) (string, error) {
				edges, err := ix.Callees(in.Name)
				return listEdges(edges, func(e Edge) string { return fmt.Sprintf("%s %s %s", e.From.Name, e.Kind, e.To) }), err
			})),
	}
	for i, tool := range tools {
		tools[i] = agent.Parallel(agent.ReadOnly(tool)) // an Index is safe for concurrent use
	}
	return tools
}

// onCurrent gives a tool's function the index as it is at each call.
func onCurrent[Args any](ix *Index, f func(context.Context, *Index, Args) (string, error)) func(context.Context, Args) (string, error) {
	return func(ctx context.Context, in Args) (string, error) {
		current, err := ix.Current(ctx)
		if err != nil {
			return "", err
		}
		return f(ctx, current, in)
	}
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

// Callees returns the edges out of the definitions of name, which is given as for
// [Index.Callers]. They lead only to what the tree defines.
func (ix *Index) Callees(name string) ([]Edge, error) { return ix.edges(name, false) }

// maxDefinitions is the most definitions that a name may stand for.
const maxDefinitions = 20

// edges returns the edges into the definitions of name, or out of them.
func (ix *Index) edges(name string, into bool) ([]Edge, error) {
	nodes := ix.find(name)
	switch {
	case len(nodes) == 0:
		return nil, ix.unknown(name)
	case len(nodes) > maxDefinitions:
		s := ix.symbol(nodes[0])
		return nil, fmt.Errorf("%d definitions are called %q: qualify it, as in %q", len(nodes), name, s.Path+":"+s.Name)
	}
	var sure, guessed [graph.NumRoles][]Edge // by the role of what they come from
	add := func(from, to int, kind string, guess bool) {
		if into {
			from, to = to, from
		}
		role, e := ix.graph.Nodes[from].Role, Edge{From: ix.symbol(from), To: ix.symbol(to), Kind: kind, Guess: guess}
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

// unknown words the lack of a definition. It claims none where a file that is not
// indexed by function may hold one.
func (ix *Index) unknown(name string) error {
	name = clip.Line(name, 200)
	short := name[strings.LastIndexAny(name, ".:")+1:]
	for _, f := range ix.graph.Files {
		if (f.Language == parse.Source || f.Unparsed) && len(f.Uses(short)) > 0 {
			return fmt.Errorf("%q is in %s, whose functions are not indexed: search for the name instead", short, printable(f.Path))
		}
	}
	return fmt.Errorf("no function, method or class is called %q in the index, which has no variables or constants", name)
}

// useKinds names an edge by whether it is a call.
var useKinds = map[bool]string{true: "calls", false: "uses"}

// find returns the nodes that name stands for: definitions, or else files.
func (ix *Index) find(name string) []int {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(name), "()"), "!")
	file, symbol, hasFile := strings.Cut(name, ":")
	// Two colons follow a class or a module, or in pytest's way a file.
	hasFile = hasFile && (!strings.HasPrefix(symbol, ":") || parse.LanguageOf(file).HasParser())
	if !hasFile {
		file, symbol = "", name
	}
	symbol = strings.ReplaceAll(strings.TrimPrefix(symbol, ":"), "::", ".")
	if owner, method, ok := strings.Cut(symbol, "#"); ok && owner != "" && !strings.HasSuffix(owner, ".") { // as Javadoc has it
		symbol = owner + "." + method
	}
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
