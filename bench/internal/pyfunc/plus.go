package pyfunc

import (
	"encoding/json"
	"strings"

	"github.com/agentsmith/agentsmith/internal/records"
)

// Plus holds a task's tests in EvalPlus's form: lists of inputs, on which a
// solution must agree with the reference.
type Plus struct {
	// Set is "humaneval" or "mbpp", and ID the task's id as the file has it.
	// They select what EvalPlus keeps in its code and not in its files.
	Set string `json:"set"`
	ID  string `json:"id"`
	// Inputs holds each list as JSON, since Go's numbers would round Python's.
	Inputs    []string `json:"inputs"`
	Atol      float64  `json:"atol"`
	Reference string   `json:"reference"`
}

// IsPlus reports whether row has tests in EvalPlus's form.
func IsPlus(row *records.Record) bool { return row.Has("base_input") || row.Has("plus_input") }

// ReadPlus gives t the tests of such a row, in place of any others.
func (t *Task) ReadPlus(set string, row *records.Record) {
	row.Require("canonical_solution")
	t.Plus = &Plus{Set: set, ID: row.ID("task_id"), Reference: t.Reference}
	row.Decode("atol", &t.Plus.Atol, "a number")
	t.Tests = nil
	for _, field := range []string{"base_input", "plus_input"} {
		if inputs := readInputs(row, field); len(inputs) > 0 {
			text, _ := json.Marshal(inputs) // it has been read as JSON
			t.Tests, t.Plus.Inputs = append(t.Tests, field), append(t.Plus.Inputs, string(text))
		}
	}
	t.Hidden = len(t.Tests)
}

func readInputs(row *records.Record, field string) (inputs [][]json.RawMessage) {
	var raw json.RawMessage
	if row.Decode(field, &raw, ""); strings.Trim(string(raw), "{ }") != "" { // MBPP+ has {} for none
		row.Decode(field, &inputs, "a list with the arguments of each call as a list")
	}
	return inputs
}

// PlusURL returns the address of a release of one of EvalPlus's data sets.
func PlusURL(name, version string) string {
	return "https://github.com/evalplus/" + strings.ToLower(name) + "_release/releases/download/" + version + "/" + name + ".jsonl.gz"
}
