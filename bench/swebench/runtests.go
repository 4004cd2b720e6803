package swebench

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/nearby"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/sandbox"
)

// agentTestTime bounds one of the agent's commands or runs of the tests.
const agentTestTime = 5 * time.Minute

// runTests is the agent's run_tests. What the agent has broken is its to read;
// only a broken sandbox is an error.
func (w *workspace) runTests(ctx context.Context) (repo.TestResult, error) {
	script, note, err := w.agentScript(ctx)
	if err != nil || script == nil {
		if err != nil {
			note = "The tests could not be started: " + err.Error()
		}
		return repo.TestResult{Status: sandbox.Failed, Summary: note}, ctx.Err()
	}
	start := time.Now()
	run, err := w.test(ctx, script, agentTestTime)
	if errors.As(err, new(choreError)) {
		return repo.TestResult{Status: sandbox.Failed, Summary: "The tests could not be run: " + err.Error()}, nil
	} else if err != nil {
		return repo.TestResult{}, err
	}
	result := repo.TestResult{Status: sandbox.Failed, Log: untraced(run.Log) + note, Duration: time.Since(start)}
	if run.Exit != nil {
		result.ExitCode = *run.Exit
	}
	if run.early != nil {
		result.Log += "\n[Stopped: " + run.early.Reason + ".]"
	} else if result.Passed = clean(run); result.Passed {
		result.Status = sandbox.OK
	}
	if w.recipe.Form == testlog.Sympy { // the one runner whose failures repo cannot name
		result.Failures = slices.DeleteFunc(slices.Sorted(maps.Keys(run.Tests)), func(name string) bool {
			return !strings.Contains(name, ".py:") || !run.Tests[name].Bad()
		})
	}
	return result, nil
}

// agentScript returns the tests that the agent may run, and a note on them.
// For a data set's row they owe nothing to the test patch, whose very names
// would point at the fix.
func (w *workspace) agentScript(ctx context.Context) (script harness.Script, note string, err error) {
	recipe := w.recipe
	recipe.Setup = nil
	switch w.task.Shape {
	case taskFile:
		return w.task.Script, "", w.placeTests(ctx)
	case liveRow:
		return w.task.script(recipe), "", nil
	}
	files, err := nearby.Tests(ctx, w.box, w.task.base())
	if len(files) == 0 {
		return nil, "No tests ran. This runs the tests nearest to the changed Python files, and there are none. " +
			"To run others, use the repository's test command in a shell.", err
	}
	return recipe.Script(false, recipe.Command(files)), "[These are the tests nearest to your changes: " + strings.Join(files, ", ") + "]", nil
}
