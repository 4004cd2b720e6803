// Package mbpp is the MBPP suite: short Python functions, each with a few
// asserts.
//
// The agent sees the task, the function's signature and all asserts but the
// first. The grader runs all of them in one sandbox and the solution in a fresh
// one, and only values cross between the two, so a solution can neither read
// the asserts nor change how they compare. When a budget runs out, the version of
// the function that passes the most visible asserts is the solution.
package mbpp

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/pyfunc"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Options configure the suite.
type Options struct {
	// Opener makes a sandbox for each agent and for each run of tests.
	Opener sandbox.Opener
	// Config describes them. Tests run without its import allowlist and its
	// writable host directories.
	Config sandbox.Config
	// Split keeps one part of the data set, by id: "prompt" (1-10), "test"
	// (11-510), "validation" (511-600) or "train" (601-974). The default is "all".
	Split string
}

const publisher = "https://raw.githubusercontent.com/google-research/google-research/master/mbpp/"

// splits holds the range of ids that the data set's authors give each part.
var splits = map[string]struct{ first, last int }{
	"prompt":     {1, 10},
	"test":       {11, 510},
	"validation": {511, 600},
	"train":      {601, 974},
}

// Load reads tasks from source: a task file, a file of tasks or data set rows,
// a URL, or "mbpp", "mbpp-sanitized" or "mbpp-plus", which are downloaded once
// and cached. Rows of MBPP+ are graded on its further tests too.
//
// The suite may hold a sandbox for a second after a grading. It is an [io.Closer],
// and closing it or the opener ends that at once.
func Load(ctx context.Context, source string, o Options) (bench.Suite, error) {
	ids, partial := splits[o.Split]
	if !partial && o.Split != "" && o.Split != "all" {
		return nil, fmt.Errorf("there is no MBPP split %q: use test, train, validation, prompt or all", o.Split)
	}
	var firstRow *records.Record
	tasks, err := taskset.Load(ctx, source, map[string]string{
		"mbpp": publisher + "mbpp.jsonl", "mbpp-sanitized": publisher + "sanitized-mbpp.json",
		"mbpp-plus": pyfunc.PlusURL("MbppPlus", "v0.2.0"),
	}, "task_id", func(row *records.Record) pyfunc.Task {
		firstRow = cmp.Or(firstRow, row)
		return readTask(row)
	})
	if err != nil {
		return nil, err
	}
	variant, _ := layoutOf(firstRow)
	if partial {
		variant += "/" + o.Split
		tasks = slices.DeleteFunc(tasks, func(t pyfunc.Task) bool {
			id, _ := strconv.Atoi(t.ID) // readTask has made it a number
			return id < ids.first || id > ids.last
		})
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s: no task is in the %s split, which has the ids %d to %d", firstRow.File, o.Split, ids.first, ids.last)
	}
	return pyfunc.New("mbpp", variant, tasks, &pyfunc.Grader{Opener: o.Opener, Config: o.Config}), nil
}

// RunTests returns the tool run_tests(code, test_list) for use outside a task,
// as in an MCP server. It runs source and asserts in a fresh sandbox, and
// returns JSON text with "success" and "output".
func RunTests(o Options) agent.Tool {
	return (&pyfunc.Grader{Opener: o.Opener, Config: o.Config}).Tool()
}

// layoutOf tells which of the shapes of task a row has, and the field that holds its text.
func layoutOf(row *records.Record) (variant, textField string) {
	switch {
	case row.Has("task_definition") || row.Has("function_definition"):
	case pyfunc.IsPlus(row), row.Has("prompt") && row.Has("test"):
		return "plus", "prompt"
	case row.Has("text") || row.Has("test_setup_code") && !row.Has("prompt"):
		return "full", "text"
	case row.Has("prompt") || row.Has("code"):
		return "sanitized", "prompt"
	}
	return "tasks", "task_definition"
}

// readTask reads a row of any layout, and leaves its faults in the row.
func readTask(row *records.Record) pyfunc.Task {
	id, err := strconv.Atoi(strings.TrimPrefix(row.ID("task_id"), "Mbpp/")) // as EvalPlus writes it
	if err != nil {
		row.Failf("task_id", "must be a whole number, found %q", row.ID("task_id"))
	}
	variant, textField := layoutOf(row)
	row.Require(textField)
	if pyfunc.IsPlus(row) {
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
	if variant == "tasks" {
		row.Require("function_definition")
		signature = lines(row.String("function_definition"))
		if m := defLine.FindStringSubmatch(signature); m != nil {
			t.Function = m[1]
		} else {
			row.Failf("function_definition", "must be a line such as %q", "def name(a, b):")
		}
	} else {
		row.Require("code")
		if !row.Has("public_test_list") {
			row.Require("test_list")
		}
		t.Function, signature = testedFunction(lines(t.Reference), t.Tests)
		if t.Function == "" {
			row.Failf("test_list", "calls no function that the field \"code\" defines")
		}
	}
	t.Statement = statement(lines(row.String(textField)), signature, t)
	if more := lines(row.String("test")); more != "" { // MBPP+, with its inputs written out as code
		t.Tests, t.Hidden = slices.Insert(t.Tests, 0, more), t.Hidden+1
	}
	return t
}

// readPlus reads a row of EvalPlus's own file. Its prompt is a docstring that
// ends in an assert.
func readPlus(id string, row *records.Record) pyfunc.Task {
	t := pyfunc.Task{ID: id, Function: row.String("entry_point"), Reference: row.String("canonical_solution")}
	t.ReadPlus("mbpp", row)
	_, signature := testedFunction(lines(t.Reference), []string{t.Function + "("})
	row.Require("entry_point")
	if signature == "" {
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

// statement adds to a task's text what the agent may know of its tests.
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

// lines trims text and gives it plain line ends, since the data set has both kinds.
func lines(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

// statements tidies a list of Python statements and drops the blank ones.
func statements(list []string) []string {
	for i := range list {
		list[i] = lines(list[i])
	}
	return slices.DeleteFunc(list, func(s string) bool { return s == "" })
}
