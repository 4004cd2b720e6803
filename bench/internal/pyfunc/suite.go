// Package pyfunc is the suite behind MBPP and HumanEval: write one Python
// function that passes some asserts.
package pyfunc

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/records"
)

//go:embed instructions.txt
var instructions string

// The worked examples, with run_tests and without it.
var (
	//go:embed example.txt
	example string
	//go:embed example-untested.txt
	untestedExample string
)

const (
	reminder         = "Define it, and end the same block with print(run_tests(%[1]s)). Once the tests pass, run final_answer(%[1]s)."
	untestedReminder = "Define it and check it. Once it is right, run final_answer(%s)."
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

// Visible returns the asserts that the agent may run.
func (t Task) Visible() []string { return slices.Concat(t.Tests[t.Hidden:], t.Examples) }

func (t Task) program(solution string, tests []string) program {
	p := program{
		Before: t.Imports + "\n" + t.Stub, Solution: solution,
		Function: t.Function, Imports: t.Imports, Stub: t.Stub, Setup: t.Setup, Tests: tests, Reference: t.Reference,
	}
	if t.Stub != "" && continues(solution) {
		p.Before, p.Solution = t.Imports, t.Stub+solution
	}
	return p
}

// continues reports whether the first line of code in solution is indented.
func continues(solution string) bool {
	for line := range strings.Lines(solution) {
		if code := strings.TrimSpace(line); code != "" && code[0] != '#' {
			return !strings.HasPrefix(line, code)
		}
	}
	return false
}

// A Suite is a [bench.Suite] of such tasks.
type Suite struct {
	listing   bench.Listing
	tasks     map[string]Task
	sandboxes Sandboxes
}

// New returns a suite of tasks, whose ids are distinct.
func New(name, variant string, tasks []Task, sandboxes Sandboxes) *Suite {
	sandboxes.code = new(bytecode)
	s := &Suite{tasks: make(map[string]Task, len(tasks)), sandboxes: sandboxes, listing: bench.Listing{
		Name: name, Variant: variant, DataHash: records.Hash(tasks),
		Version: version,
		Limits:  agent.Limits{Steps: 10, InputTokens: 100_000, OutputTokens: 32_000, ReplyTokens: 16_000, Time: 900 * time.Second},
	}}
	for _, t := range tasks {
		s.tasks[t.ID] = t
		s.listing.Tasks = append(s.listing.Tasks, bench.Task{ID: t.ID, Hash: records.Hash(t)})
	}
	return s
}

// List implements [bench.Suite].
func (s *Suite) List(context.Context, bench.Query) (bench.Listing, error) { return s.listing, nil }

func (s *Suite) task(id string) (Task, error) {
	t, ok := s.tasks[id]
	if !ok {
		return t, fmt.Errorf("%s %s has no task %q", s.listing.Name, s.listing.Variant, id)
	}
	return t, nil
}
