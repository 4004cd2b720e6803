package repo

import (
	_ "embed"
	"encoding/json"
	"strings"
	"text/template"

	"github.com/agentsmith/agentsmith/agent"
)

//go:embed instructions.tmpl
var instructions string

// Instructions returns the text for [agent.Task.Instructions] that tells a
// model how to go about a repair. It names no tool but final_answer, so it
// suits any set of tools.
func (r *Repo) Instructions() string {
	return render(instructions, struct{ Tests bool }{r.hasTests()})
}

// render fills in one of this package's own templates.
func render(source string, data any) string {
	var b strings.Builder
	if err := template.Must(template.New("").Parse(source)).Execute(&b, data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(b.String())
}

func text(s string) agent.Value {
	value, _ := json.Marshal(s)
	return value
}
