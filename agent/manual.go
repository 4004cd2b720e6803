package agent

import (
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/provider"
)

// manual lists tools by how they are called. Shown as definitions, they are
// what a small model copies into its code.
func manual(specs []provider.ToolSpec) string {
	var entries []string
	for _, spec := range specs {
		entry := "- " + signature(spec)
		if returns := schema.Parse(spec.Returns); returns.Python(returns) != "Any" {
			entry += " -> " + returns.Python(returns)
		}
		entries = append(entries, strings.ReplaceAll(joinLines(entry, docstring(spec)), "\n", "\n  "))
	}
	return joinLines(entries...)
}

// signature returns the likes of `stock(sku: str, days: int = 3)`.
func signature(spec provider.ToolSpec) string {
	root := schema.Parse(spec.Schema)
	var params []string
	for _, name := range paramOrder(spec) {
		node := root.Properties.Nodes[name]
		param := name + ": " + node.Python(root)
		if node.Default != nil {
			param += " = " + pytext.Literal(node.Default)
		} else if !slices.Contains(root.Required, name) {
			param += " = None"
		}
		params = append(params, param)
	}
	return spec.Name + "(" + strings.Join(params, ", ") + ")"
}

func docstring(spec provider.ToolSpec) string {
	lines := []string{strings.TrimSpace(spec.Description)}
	properties := schema.Parse(spec.Schema).Properties
	for _, name := range paramOrder(spec) {
		if help := strings.TrimSpace(properties.Nodes[name].Description); help != "" {
			lines = append(lines, name+": "+help)
		}
	}
	return joinLines(lines...)
}

// paramOrder falls back on the order in which the schema is written.
func paramOrder(spec provider.ToolSpec) []string {
	if spec.Params != nil {
		return spec.Params
	}
	return schema.Parse(spec.Schema).Properties.Names
}
