package locate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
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
	return []agent.Tool{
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
}

func listEdges(edges []Edge, describe func(Edge) string) string {
	var b strings.Builder
	for _, e := range edges[:min(len(edges), maxListed)] {
		if b.WriteString(describe(e)); e.Guess {
			b.WriteString(" (perhaps: only the name matches)")
		}
		b.WriteByte('\n')
	}
	if len(edges) > maxListed {
		fmt.Fprintf(&b, "and %d more\n", len(edges)-maxListed)
	}
	return cmp.Or(b.String(), "None found. Calls made by reflection or dynamic dispatch are not seen.")
}
