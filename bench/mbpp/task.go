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
	case pyfunc.IsPlus(row), row.Has("prompt") && row.Has("test"):
		return layout{"plus", "prompt"}
	case row.Has("text") || row.Has("test_setup_code") && !row.Has("prompt"):
		return layout{"full", "text"}
	case row.Has("prompt") || row.Has("code"):
		return layout{"sanitized", "prompt"}
	}
	return layout{"tasks", "task_definition"}
}

func readTask(row *records.Record) pyfunc.Task {
	id, err := strconv.Atoi(strings.TrimPrefix(row.ID("task_id"), plusPrefix))
	if err != nil {
		row.Failf("task_id", "must be a whole number, found %q", row.ID("task_id"))
	}
	shape := layoutOf(row)
	if row.Require(shape.textField); pyfunc.IsPlus(row) {
		return readPlus(strconv.Itoa(id), row)
	}
	t := pyfunc.Task{
		ID: strconv.Itoa(id), Reference: row.String("code"), Setup: lines(row.String("test_setup_code")),
		Imports: strings.Join(either(row, "test_imports"), "\n"), Tests: either(row, "test_list"),
	}
	t.Hidden = min(len(t.Tests), 1)
	if row.Has("public_test_list") {
		t.Hidden = len(t.Tests) - len(statements(row.Strings("public_test_list")))
	}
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
		if row.Require("code"); !row.Has("public_test_list") {
			row.Require("test_list")
		}
		if t.Function, signature = testedFunction(lines(t.Reference), t.Tests); t.Function == "" {
			row.Failf("test_list", "calls no function that the field \"code\" defines")
		}
	}
	t.Statement = statement(lines(row.String(shape.textField)), signature, t)
	if more := lines(row.String("test")); more != "" { // MBPP+, with its inputs written out as code
		t.Tests, t.Hidden = slices.Insert(t.Tests, 0, more), t.Hidden+1
	}
	return t
}

// plusPrefix stands before the ids in EvalPlus's files.
const plusPrefix = "Mbpp/"

// readPlus reads a row of EvalPlus's own file. Its prompt is a docstring that
// ends in an assert.
func readPlus(id string, row *records.Record) pyfunc.Task {
	t := pyfunc.Task{ID: id, Function: row.String("entry_point"), Reference: row.String("canonical_solution")}
	t.ReadPlus("mbpp", row)
	_, signature := testedFunction(lines(t.Reference), []string{t.Function + "("})
	if row.Require("entry_point"); signature == "" {
		row.Failf("entry_point", "names no function that the field \"canonical_solution\" defines")
	}
	text, example, shown := strings.Cut(lines(strings.Trim(lines(row.String("prompt")), `"`)), "\nassert ")
	if shown {
		t.Examples = []string{"assert " + example}
	}
	t.Statement = statement(text, signature, t)
	return t
}

// either returns the statements in a field, in its namesake with "public_"
// before it, or in both, where those that are not public come first.
func either(row *records.Record, field string) []string {
	all, public := statements(row.Strings(field)), statements(row.Strings("public_"+field))
	return append(slices.DeleteFunc(all, func(s string) bool { return slices.Contains(public, s) }), public...)
}

func statement(text, signature string, t pyfunc.Task) string {
	text += "\nSignature: " + signature
	if visible := t.Visible(); len(visible) > 0 {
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
