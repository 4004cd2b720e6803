package agent

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/template"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/provider"
)

//go:embed prompt.tmpl
var defaultPrompt string

// DefaultPrompt returns the template of the system prompt that a [Runner] uses
// unless it is given another. It is a [text/template] with these fields:
//
//	.Python        whether the model acts by writing Python
//	.Native        whether the tools are offered as native functions
//	.Tools         the tools and final_answer, each with its signature and help
//	.Imports       the sandbox's import allowlist, or nothing
//	.Instructions  the task's [Task.Instructions]
//	.Example       the task's [Task.Example]
//	.Steps         the limit on steps
//	.Budget        a sentence that states all limits
func DefaultPrompt() string { return defaultPrompt }

// systemPrompt fills in the runner's template.
func (c *conversation) systemPrompt() (string, error) {
	var text strings.Builder
	t, err := template.New("prompt").Option("missingkey=error").Parse(cmp.Or(c.Prompt, defaultPrompt))
	if err == nil {
		err = t.Execute(&text, map[string]any{
			"Python": c.Executor != nil, "Native": c.Native, "Tools": manual(c.specs), "Imports": importList(c.sandbox.Imports),
			"Instructions": strings.TrimSpace(c.task.Instructions), "Example": strings.TrimSpace(c.task.Example),
			"Steps": c.Limits.Steps, "Budget": c.budgetSentence(),
		})
	}
	if err != nil {
		return "", fmt.Errorf("bad prompt: %w", err)
	}
	return strings.TrimSpace(text.String()), nil
}

// budgetSentence states the limits of a run that is about to begin.
func (c *conversation) budgetSentence() string {
	l, _ := c.budget.status()
	parts := []string{count(c.Limits.Steps, "step")}
	if l.InputTokens > 0 {
		parts = append(parts, count(l.InputTokens, "input token")+" over all steps")
	}
	if l.OutputTokens > 0 {
		parts = append(parts, count(l.OutputTokens, "output token"))
	}
	if l.Time > 0 {
		parts = append(parts, count(int(math.Ceil(l.Time.Seconds())), "second"))
	}
	if l.Dollars > 0 && !l.WaiveUnpriced {
		parts = append(parts, fmt.Sprintf("$%g", l.Dollars))
	}
	return "Your budget for the task: " + strings.Join(parts, ", ") + "."
}

// importList words an allowlist, in which "math.*" beside "math" is no news.
func importList(globs []string) string {
	if globs != nil && len(globs) == 0 {
		return "nothing"
	}
	var names []string
	for _, glob := range globs {
		if name := strings.TrimSuffix(glob, ".*"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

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

// docstring returns the help of a tool and of its parameters.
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
