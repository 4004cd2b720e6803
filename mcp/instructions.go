package mcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// maxInstructions bounds what one server adds to every request for a model.
const maxInstructions = 8 << 10

// instruct replaces tools, which are those of c under their final names, with ones that
// carry the server's instructions. The text says whose words they are, and what the tools
// that they name are called now.
func (c *Client) instruct(tools []agent.Tool) []agent.Tool {
	said := clip.Middle(c.redact(strings.TrimSpace(c.hello.Instructions)), maxInstructions)
	if said == "" {
		return tools
	}
	var names, changed []string
	for i, tool := range tools {
		name := tool.Spec().Name
		names = append(names, name)
		if own := c.names[i]; own != name && strings.Contains(said, own) {
			changed = append(changed, own+" is called "+name)
		}
	}
	text := fmt.Sprintf("The MCP server %q says this about its tools (%s):\n> %s",
		clip.Line(c.config.Name, 100), clip.Line(clip.List(names, 20), 1000), strings.ReplaceAll(said, "\n", "\n> "))
	if len(changed) > 0 {
		text += "\nHere, " + clip.Line(clip.List(changed, 40), 2000) + "."
	}
	for i, tool := range tools {
		spec := tool.Spec()
		spec.Instructions = text
		tools[i] = declared{tool, spec}
	}
	return tools
}

// instructions is the server's side: it joins the server's own with those of its tools
// and of a session's, each text once.
func (s Server) instructions(own []agent.Tool) string {
	texts := []string{s.Instructions}
	for _, tool := range slices.Concat(s.Tools, own) {
		if tool != nil && !slices.Contains(texts, tool.Spec().Instructions) {
			texts = append(texts, tool.Spec().Instructions)
		}
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
