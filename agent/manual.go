package agent

import (
	"strings"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
	"github.com/agentsmith/agentsmith/provider"
)

// manual lists tools by how they are called. Shown as definitions, they are
// what a small model copies into its code.
func manual(specs []provider.ToolSpec) string {
	var types schema.Manual // one for all, so that a type which tools share is defined once
	var entries []string
	for _, spec := range specs {
		f := types.Function(spec.Name, spec.Params, spec.Schema, spec.Returns)
		head := "- " + spec.Name + "(" + f.Params + ")"
		if f.Returns != "" {
			head += " -> " + f.Returns
		}
		entries = append(entries, strings.ReplaceAll(joinLines(head, strings.TrimSpace(spec.Description), f.Help), "\n", "\n  "))
	}
	return joinLines(entries...)
}

// signature returns the likes of `stock(sku: str, days: int = 3)`.
func signature(spec provider.ToolSpec) string {
	return spec.Name + "(" + new(schema.Manual).Function(spec.Name, spec.Params, spec.Schema, nil).Params + ")"
}

// docstring returns the help of a tool, of its parameters and of their types.
func docstring(spec provider.ToolSpec) string {
	return joinLines(strings.TrimSpace(spec.Description), new(schema.Manual).Function(spec.Name, spec.Params, spec.Schema, nil).Help)
}

// paramOrder falls back on the order in which the schema is written.
func paramOrder(spec provider.ToolSpec) []string {
	if len(spec.Params) > 0 {
		return spec.Params
	}
	return schema.PropertiesOf(spec.Schema).Names
}
