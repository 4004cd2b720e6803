package bench

import (
	"context"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
)

// A Scaffold is a way to make a model solve a problem.
type Scaffold struct {
	Name string
	// Version is part of a result's identity: change it with the behaviour.
	Version string
	// Solve makes one attempt. An error that matches [agent.ErrNoAnswer] is the
	// model's failure, and the best solution so far is graded. Any other makes
	// the result an [Error].
	Solve func(context.Context, Attempt) (Outcome, error)
	// Tools names the tools that Solve adds to the problem's, so that
	// [Settings.Without] can name them too.
	Tools []string
	// NoModel reports that Solve calls no model, so that it runs once rather
	// than once for each.
	NoModel bool
	// Control reports that Solve hands in a prepared solution, to check the
	// suite. It implies NoModel.
	Control bool
}

// An Attempt is what a scaffold is given.
type Attempt struct {
	Job     Job
	Problem Problem
	// Runner is ready to work on the problem, with the job's model, settings
	// and hooks, and the problem's sandbox and tools. Its Provider keeps the
	// job's accounts, so use no other. The context holds the time limit.
	Runner agent.Runner
}

// Task returns the problem as a task for [Attempt.Runner].
func (a Attempt) Task() agent.Task {
	p := a.Problem
	return agent.Task{Prompt: p.Statement, Instructions: p.Instructions, Example: p.Example, Source: p.Language == "python", Check: p.Check}
}

// Run runs task with [Attempt.Runner], less any tools that the job leaves out.
// The text of its answer is the solution.
func (a Attempt) Run(ctx context.Context, task agent.Task) (Outcome, error) {
	a.Runner.Tools = slices.DeleteFunc(slices.Clone(a.Runner.Tools), func(tool agent.Tool) bool {
		return tool != nil && slices.Contains(a.Job.Settings.Without, tool.Spec().Name)
	})
	result, err := a.Runner.Run(ctx, task)
	return Outcome{Solution: result.Answer.String(), Trajectory: result}, err
}

// An Outcome is what a scaffold returns, with an error too.
type Outcome struct {
	// Solution is graded. If it is empty and there is an error,
	// [Problem.Salvage] is asked for one.
	Solution   string
	Trajectory agent.Result
	// Metrics are the scaffold's own measures, which join the verdict's.
	Metrics map[string]float64
}
