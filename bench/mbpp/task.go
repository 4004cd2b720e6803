package mbpp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/bench/internal/pyfunc"
	"github.com/agentsmith/agentsmith/internal/records"
)

// A layout is one of the shapes in which tasks come.
type layout struct{ variant, textField string }

func layoutOf(row *records.Record) layout {
	switch {
	case row.Has("task_definition") || row.Has("function_definition"):
	case row.Has("text") || row.Has("test_setup_code") && !row.Has("prompt"):
		return layout{"full", "text"}
	case row.Has("prompt") && row.Has("test"): // MBPP+, whose further tests are not run
		return layout{"plus-base-tests", "prompt"}
	case row.Has("prompt") || row.Has("code"):
		return layout{"sanitized", "prompt"}
	}
	return layout{"tasks", "task_definition"}
}

func readTask(row *records.Record) pyfunc.Task {
	id, err := strconv.Atoi(row.ID("task_id"))
	if err != nil {
		row.Failf("task_id", "must be a whole number, found %q", row.ID("task_id"))
	}
	shape := layoutOf(row)
	row.Require(shape.textField)
	t := pyfunc.Task{
		ID: strconv.Itoa(id), Reference: row.String("code"), Setup: lines(row.String("test_setup_code")),
		Imports: strings.Join(statements(row.Strings("test_imports")), "\n"), Tests: statements(row.Strings("test_list")),
	}
	t.Hidden = min(len(t.Tests), 1)
	var signature string
	if shape.variant == "tasks" {
		row.Require("function_definition")
		signature = lines(row.String("function_definition"))
		if m := defLine.FindStringSubmatch(signature); m != nil {
			t.Function = m[1]
		} else {
			row.Failf("function_definition", "must be a line such as %q", "def name(a, b):")
		}
	} else {
		row.Require("code", "test_list")
		if t.Function, signature = testedFunction(lines(t.Reference), t.Tests); t.Function == "" {
			row.Failf("test_list", "calls no function that the field \"code\" defines")
		}
	}
	t.Statement = statement(lines(row.String(shape.textField)), signature, t)
	return t
}

func statement(text, signature string, t pyfunc.Task) string {
	text += "\nSignature: " + signature
	if visible := t.Tests[t.Hidden:]; len(visible) > 0 {
		text += "\nTests:\n" + strings.Join(statements(append([]string{t.Imports, t.Setup}, visible...)), "\n")
	}
	return text
}

var (
	defLine = regexp.MustCompile(`(?m)^(?:async\s+)?def\s+([\pL_][\pL\pN_]*)\s*\((?:(?s:.*?)\)[^:\n]*:)?`)
	call    = regexp.MustCompile(`([\pL_][\pL\pN_]*)\s*\(`)
)

// testedFunction returns the name and the def line of the first function that
// the tests call and the reference defines.
func testedFunction(reference string, tests []string) (name, signature string) {
	defs := map[string]string{}
	for _, m := range defLine.FindAllStringSubmatch(reference, -1) {
		defs[m[1]] = m[0]
	}
	for _, m := range call.FindAllStringSubmatch(strings.Join(tests, "\n"), -1) {
		if def, ok := defs[m[1]]; ok {
			return m[1], def
		}
	}
	return "", ""
}

func lines(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

// statements tidies a list of Python statements and drops the blank ones.
func statements(list []string) []string {
	for i := range list {
		list[i] = lines(list[i])
	}
	return slices.DeleteFunc(list, func(s string) bool { return s == "" })
}
