// Package prompt fills in the library's own templates of what a model is told.
package prompt

import (
	"strings"
	"text/template"
)

// Render fills in the template that source defines under name, or source itself if
// name is empty. The templates are fixed and tested, so a fault in one is a bug, and panics.
func Render(source, name string, data any) string {
	var b strings.Builder
	if err := template.Must(template.New("").Parse(source)).ExecuteTemplate(&b, name, data); err != nil {
		panic(err)
	}
	return b.String()
}
