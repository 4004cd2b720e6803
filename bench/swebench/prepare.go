package swebench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/prompt"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed instructions.tmpl
var instructions string

// agentTestTime bounds one of the agent's commands or runs of the tests.
const agentTestTime = 5 * time.Minute

// Prepare opens a sandbox with the task's repository and the tools of
// [repo.Repo], which is also the problem's Data. The solution is a patch.
func (s *Suite) Prepare(ctx context.Context, setup bench.Setup) (_ bench.Problem, err error) {
	t, err := s.task(setup.TaskID)
	if err != nil {
		return bench.Problem{}, err
	}
	w := &workspace{instance: t, config: t.options.Config}
	if t.recipe.Copied && t.options.Repos == "" { // or the agent would test the code that it has not changed
		w.config.CommandEnv = append([]string{"PYTHONPATH=/testbed"}, w.config.CommandEnv...)
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("%s: %w", t.ID, err), w.close())
		}
	}()
	if err := w.open(ctx); err != nil {
		return bench.Problem{}, err
	}
	if err := w.must(ctx, "hiding later commits", pruneScript, "", w.base()); err != nil {
		return bench.Problem{}, err
	}
	options := repo.Options{Test: w.command(), RunTests: w.runTests, TestTimeout: agentTestTime, Restore: w.Shape == taskFile}
	r, err := repo.Open(ctx, w.box, options)
	if err != nil {
		return bench.Problem{}, err
	}
	return bench.Problem{
		Statement: w.Statement, Instructions: r.Instructions() + "\n\n" + w.advice(), Language: "diff",
		Sandbox: w.box, Tools: r.Tools(), Check: r.Check, Reference: w.Gold, Data: r, Close: w.close,
		Salvage: func(ctx context.Context, _ agent.Result) (string, error) { return w.salvage(ctx, r) },
	}, nil
}

// salvage returns the patch so far. Where the sandbox works and the patch cannot be
// made, the model has wrecked its own work, and must not gain an error by that.
func (w *workspace) salvage(ctx context.Context, r *repo.Repo) (string, error) {
	patch, err := r.Patch(ctx)
	if err != nil && ctx.Err() == nil && w.must(ctx, "", `echo >"$TMPDIR/probe"`, "") == nil {
		return "", nil
	}
	return patch, err
}

// command returns the repository's command for the tests in files, or "" if it is not known.
func (w *workspace) command(files ...string) string {
	command := harness.Script{w.recipe.Command(files)}
	switch {
	case w.Shape == minedRow && len(files) == 0:
		return strings.Join(w.Commands, "\n")
	case w.Launch, w.Shape == minedRow: // it need not be tested with pytest
		return ""
	case w.root != "":
		command = command.Local(w.box.Info().Workspace)
	}
	return command[0]
}

// advice tells the model what the repository's own files do not.
func (w *workspace) advice() string {
	data := map[string]any{
		"Repo": w.Repo, "Offline": w.offline(), "Hidden": w.Shape != taskFile, "Command": w.command("tests/some_folder/test_something.py"),
	}
	if w.Shape == minedRow {
		data["Whole"] = w.command()
	}
	return strings.TrimSpace(prompt.Render(instructions, "", data))
}

// offline reports whether the sandbox reaches no host at all.
func (w *workspace) offline() bool { return !w.config.Network && len(w.config.AllowHosts) == 0 }

// runTests is the agent's run_tests. What the agent has broken is its to read;
// only a broken sandbox is an error.
func (w *workspace) runTests(ctx context.Context) (repo.TestResult, error) {
	script, note, err := w.agentScript(ctx)
	if err != nil {
		note = "The tests could not be started: " + err.Error()
	}
	if err != nil || script == nil {
		return repo.TestResult{Status: sandbox.Failed, Summary: note}, ctx.Err()
	}
	start := time.Now()
	run, err := w.test(ctx, script, agentTestTime)
	if errors.As(err, new(scriptError)) {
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
	} else if clean(run) {
		result.Passed, result.Status = true, sandbox.OK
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
	switch w.Shape {
	case taskFile:
		return w.Script, "", w.placeTests(ctx)
	case liveRow, minedRow:
		return w.script(), "", nil
	}
	files, err := w.relatedTests(ctx)
	if len(files) == 0 {
		return nil, "No tests ran. This runs the tests nearest to the changed Python files, and there are none. " +
			"To run others, use the repository's test command in a shell.", err
	}
	return w.recipe.Script(files, false), "[These are the tests nearest to your changes: " + strings.Join(files, ", ") + "]", err
}
