// Package pyfunc is the suite behind MBPP and HumanEval: write one Python
// function that passes some asserts.
package pyfunc

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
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
}

func (t Task) program(solution string, tests []string) program {
	p := program{Imports: t.Imports + "\n" + t.Stub, Solution: solution, Setup: t.Setup, Tests: tests}
	if first := strings.TrimLeft(solution, "\r\n"); t.Stub != "" && strings.TrimLeft(first, " \t") != first {
		p.Imports, p.Solution = t.Imports, t.Stub+solution
	}
	return p
}

// A Suite is a [bench.Suite] of such tasks.
type Suite struct {
	listing   bench.Listing
	tasks     map[string]Task
	sandboxes Sandboxes
}

// New returns a suite of tasks, whose ids are distinct.
func New(name, variant string, tasks []Task, sandboxes Sandboxes) *Suite {
	s := &Suite{tasks: make(map[string]Task, len(tasks)), sandboxes: sandboxes, listing: bench.Listing{
		Name: name, Variant: variant, DataHash: records.Hash(tasks),
		Version: records.Hash([]string{instructions, example, untestedExample, reminder, untestedReminder, toolHelp, harness})[:8],
		Limits:  agent.Limits{Steps: 10, InputTokens: 100_000, OutputTokens: 32_000, ReplyTokens: 16_000, Time: 900 * time.Second},
	}}
	for _, t := range tasks {
		s.tasks[t.ID] = t
		s.listing.Tasks = append(s.listing.Tasks, bench.Task{ID: t.ID})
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

// Grade implements [bench.Suite].
func (s *Suite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	t, err := s.task(sub.TaskID)
	switch {
	case err != nil:
		return bench.Verdict{}, err
	case strings.TrimSpace(sub.Solution) == "":
		return t.verdict(report{broke: "there is no solution"}, "empty"), nil
	case len(t.Tests) == 0:
		return bench.Verdict{Status: bench.Skipped, Reason: "the task has no tests"}, nil
	}
	r, err := s.sandboxes.run(ctx, t.program(sub.Solution, t.Tests))
	if err != nil {
		return bench.Verdict{}, err
	}
	return t.verdict(r, r.kind()), nil
}

func (t Task) verdict(r report, kind string) bench.Verdict {
	v := bench.Verdict{Status: bench.Resolved}
	for i, test := range t.Tests {
		v.Tests = append(v.Tests, bench.Test{Name: clip.Line(test, 200), Passed: r.passed(i), Seen: i >= t.Hidden})
	}
	if faults := r.faults(t.Tests); len(faults) > 0 {
		v.Status, v.Kind, v.Reason = bench.Failed, kind, clip.Line(faults[0], 400)
		v.Log = clip.Middle(strings.TrimSpace(strings.Join(faults, "\n")+"\n"+r.output), 4000)
	}
	return v
}
