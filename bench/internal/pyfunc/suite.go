// Package pyfunc is the suite behind MBPP and HumanEval: write one Python
// function that passes some asserts.
package pyfunc

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/records"
)

// version is the [bench.Listing.Version]. A test ties it to the prompts and the grader.
const version = "cc14ece2+1"

// A Task asks for one function.
type Task struct {
	ID        string
	Statement string
	// Function is the name that a solution must define.
	Function string
	// Stub, if set, is source that runs before a solution, and that an indented
	// solution continues.
	Stub string
	// Imports run before the solution, and Setup between it and the tests.
	Imports, Setup string
	Tests          []string
	// Hidden counts the first tests, which the agent neither sees nor runs.
	Hidden    int
	Reference string
	// Plus, if set, takes the place of Tests, which then names its lists.
	Plus *Plus `json:",omitempty"`
	// Examples are asserts that the agent sees and runs, and that are not graded.
	Examples []string `json:",omitempty"`
}

// Entry implements [taskset.Task].
func (t Task) Entry() bench.Task { return bench.Task{ID: t.ID} }

// Visible returns the asserts that the agent may run.
func (t Task) Visible() []string { return slices.Concat(t.Tests[t.Hidden:], t.Examples) }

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
		var raw json.RawMessage
		var inputs [][]json.RawMessage
		row.Decode(field, &raw, "")
		if strings.Trim(string(raw), "{ }") != "" { // MBPP+ has {} for none
			row.Decode(field, &inputs, "a list with the arguments of each call as a list")
		}
		if len(inputs) > 0 {
			text, _ := json.Marshal(inputs) // it has been read as JSON
			t.Tests, t.Plus.Inputs = append(t.Tests, field), append(t.Plus.Inputs, string(text))
		}
	}
	t.Hidden = len(t.Tests)
}

// PlusURL returns the address of a release of one of EvalPlus's data sets.
func PlusURL(name, version string) string {
	return "https://github.com/evalplus/" + strings.ToLower(name) + "_release/releases/download/" + version + "/" + name + ".jsonl.gz"
}

// New returns a suite of tasks, whose ids are distinct. It is an [io.Closer], which closes g.
func New(name, variant string, tasks []Task, g *Grader) bench.Suite {
	listing := bench.Listing{
		Name: name, Variant: variant, Version: version, DataHash: records.Hash(tasks),
		Limits: agent.Limits{Steps: 10, InputTokens: 100_000, OutputTokens: 32_000, ReplyTokens: 16_000, Time: 900 * time.Second},
		Scored: slices.ContainsFunc(tasks, func(t Task) bool { return len(t.Visible()) > 0 }),
	}
	return &suite{taskset.Suite[Task]{Set: taskset.New(listing, tasks), PrepareTask: g.prepare, GradeTask: g.grade}, g}
}

type suite struct {
	taskset.Suite[Task]
	io.Closer
}

// grade runs all of a task's tests, and tells a wrong solution from a task that cannot be passed.
func (g *Grader) grade(ctx context.Context, t Task, solution string) (bench.Verdict, error) {
	switch {
	case strings.TrimSpace(solution) == "":
		return t.verdict(report{failures: []string{"there is no solution"}}, "empty"), nil
	case len(t.Tests) == 0:
		return bench.Verdict{Status: bench.Skipped, Reason: "the task has no tests"}, nil
	}
	r, err := g.runAll(ctx, t, solution)
	if err != nil {
		return bench.Verdict{}, err
	}
	cause, err := g.environmentFault(ctx, t, solution, r)
	if cause != "" {
		return bench.Verdict{Status: bench.Error, Reason: clip.Line("the task's tests cannot run here: "+cause, 400)}, err
	}
	return t.verdict(r, r.kind()), err
}

// runAll runs the tests that decide a verdict, the hidden ones included.
func (g *Grader) runAll(ctx context.Context, t Task, solution string) (report, error) {
	j := g.job(t, solution, t.Tests)
	j.Plus = t.Plus
	if t.Plus != nil || len(strings.Join(t.Tests, "")) > longTests {
		// These are the limits of EvalPlus, some of whose inputs take the references seconds and gigabytes.
		j.limits.Time, j.limits.Memory = cmp.Or(j.limits.Time, 2*time.Minute), cmp.Or(j.limits.Memory, 4<<30)
	}
	return g.run(ctx, j)
}

// longTests is the size past which tests are taken for EvalPlus's inputs, which
// it also publishes written out as code.
const longTests = 4 << 10

// environmentFault returns why no solution could have passed, if that is so. The reference
// decides where there is one, so that a solution cannot make an error of its own
// failure by feigning a missing module.
func (g *Grader) environmentFault(ctx context.Context, t Task, solution string, r report) (cause string, err error) {
	switch {
	case r.fault == faultSolution, t.Reference == "" && r.fault < faultTask:
		return "", nil
	case t.Reference == "" || t.Reference == solution && r.fault == faultTask:
		return r.cause, nil
	}
	control, err := g.runAll(ctx, t, t.Reference)
	return control.cause, err
}

// verdict words a report. The kind is that of its failure, if it has one.
func (t Task) verdict(r report, kind string) bench.Verdict {
	v := bench.Verdict{Status: bench.Resolved}
	for i, test := range t.Tests {
		v.Tests = append(v.Tests, bench.Test{Name: clip.Line(test, 200), Passed: r.passed[i], Seen: i >= t.Hidden})
	}
	if len(r.failures) > 0 {
		v.Status, v.Kind, v.Reason = bench.Failed, kind, clip.Line(r.failures[0], 400)
		v.Log = clip.Middle(strings.TrimSpace(strings.Join(r.failures, "\n")+"\n"+r.output), 4000)
	}
	return v
}
