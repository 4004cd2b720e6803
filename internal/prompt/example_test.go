package prompt_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/prompt"
)

func ExampleRender() {
	const source = `Fix {{.}}.{{define "again"}}Try {{.}} again.{{end}}`
	fmt.Println(prompt.Render(source, "", "it"), prompt.Render(source, "again", "it"))
	// Output: Fix it. Try it again.
}
