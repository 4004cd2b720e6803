package locate

import (
	_ "embed"
	"strings"
	"text/template"
)

//go:embed prompts.tmpl
var prompts string

// render fills in one of the templates of prompts.tmpl. They are fixed and
// tested, so a fault in one is a fault in this package.
func render(name string, data any) string {
	var b strings.Builder
	if err := template.Must(template.New("").Parse(prompts)).ExecuteTemplate(&b, name, data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(b.String())
}

// fence returns code in a Markdown fence that nothing in it can close.
func fence(code string) string {
	mark := "```"
	for strings.Contains(code, mark) {
		mark += mark
	}
	return mark + "\n" + strings.TrimRight(strings.ToValidUTF8(code, "\uFFFD"), "\r\n") + "\n" + mark
}
