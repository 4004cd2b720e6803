package agent

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"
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

type promptData struct {
	Python, Native               bool
	Tools, Imports, Instructions string
	Example, Budget              string
	Steps                        int
}

func renderPrompt(text string, data promptData) (string, error) {
	var b strings.Builder
	t, err := template.New("prompt").Parse(text)
	if err == nil {
		err = t.Execute(&b, data)
	}
	if err != nil {
		return "", fmt.Errorf("bad prompt: %w", err)
	}
	return strings.TrimSpace(b.String()), nil
}

// importList words an allowlist, in which "math.*" beside "math" is no news.
func importList(globs []string) string {
	if globs != nil && len(globs) == 0 {
		return "nothing"
	}
	var names []string
	listed := map[string]bool{}
	for _, glob := range globs {
		if name := strings.TrimSuffix(glob, ".*"); !listed[name] {
			names, listed[name] = append(names, name), true
		}
	}
	return strings.Join(names, ", ")
}
