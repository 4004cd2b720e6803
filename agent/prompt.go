package agent

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/template"

	"github.com/agentsmith/agentsmith/internal/clip"
)

//go:embed prompt.tmpl
var defaultPrompt string

// DefaultPrompt returns the template of the system prompt that a [Runner] uses
// unless it is given another. It is a [text/template] with these fields:
//
//	.Python        whether the model acts by writing Python
//	.Native        whether the tools are offered as native functions
//	.Chat          whether a reply in plain text is the answer, which it is not for a [Task.Schema]
//	.Tools         the tools and final_answer, each with its signature, help and types
//	.Parallel      a sentence on the tools that can be called side by side, or nothing
//	.Sandbox       a paragraph on the sandbox's packages, network, files and limits, or nothing
//	.Imports       the sandbox's import allowlist, or nothing
//	.Instructions  each distinct [provider.ToolSpec.Instructions], and then [Task.Instructions]
//	.Example       the task's [Task.Example]
//	.Steps         the limit on steps
//	.Budget        a sentence that states all limits
func DefaultPrompt() string { return defaultPrompt }

// systemPrompt fills in the runner's template.
func (c *conversation) systemPrompt() (string, error) {
	paragraph := environment(c.sandbox)
	if c.Executor != nil { // or else the python tool says it
		paragraph += plotSentence(c.sandbox)
	}
	var text strings.Builder
	t, err := template.New("prompt").Option("missingkey=error").Parse(cmp.Or(c.Prompt, defaultPrompt))
	if err == nil {
		err = t.Execute(&text, map[string]any{
			"Python": c.Executor != nil, "Native": c.Native, "Chat": c.Chat && c.task.Schema == nil,
			"Tools": manual(c.specs), "Parallel": c.parallelSentence(),
			"Sandbox": paragraph, "Imports": importList(c.sandbox.Imports),
			"Instructions": c.instructions(), "Example": strings.TrimSpace(c.task.Example),
			"Steps": c.Limits.Steps, "Budget": c.budgetSentence(),
		})
	}
	if err != nil {
		return "", fmt.Errorf("bad prompt: %w", err)
	}
	return strings.TrimSpace(text.String()), nil
}

// instructions returns those of the tools, each once, and then the task's, which have
// the last word.
func (c *conversation) instructions() string {
	var paragraphs []string
	add := func(text string) {
		if text := strings.TrimSpace(text); text != "" && !slices.Contains(paragraphs, text) {
			paragraphs = append(paragraphs, text)
		}
	}
	for _, spec := range c.specs {
		add(spec.Instructions)
	}
	add(c.task.Instructions)
	return strings.Join(paragraphs, "\n\n")
}

// parallelSentence says which tools can be called side by side, and how.
func (c *conversation) parallelSentence() string {
	var names []string
	for _, spec := range c.specs {
		if spec.Parallel {
			names = append(names, spec.Name)
		}
	}
	how := "put several in one reply"
	switch imports := c.sandbox.Imports; {
	case names == nil:
		return ""
	case c.Executor == nil:
	case mayImport(imports, "asyncio") && mayImport(imports, "threading"):
		how = "use `await asyncio.gather(f(a), f(b))` or threads"
	case mayImport(imports, "asyncio"):
		how = "use `await asyncio.gather(f(a), f(b))`"
	case mayImport(imports, "threading") || mayImport(imports, "concurrent.futures"):
		how = "use threads"
	default:
		return ""
	}
	return "Calls of " + strings.Join(names, ", ") + " can run side by side: " + how + "."
}

// budgetSentence states the limits of a run that is about to begin.
func (c *conversation) budgetSentence() string {
	l, _ := c.budget.status()
	parts := []string{clip.Count(c.Limits.Steps, "step")}
	if l.InputTokens > 0 {
		parts = append(parts, clip.Count(l.InputTokens, "input token")+" over all steps")
	}
	if l.OutputTokens > 0 {
		parts = append(parts, clip.Count(l.OutputTokens, "output token"))
	}
	if l.Time > 0 {
		parts = append(parts, clip.Count(int(math.Ceil(l.Time.Seconds())), "second"))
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
