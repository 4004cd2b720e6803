package swebench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
)

//go:embed instructions.tmpl
var instructions string

// Prepare opens a sandbox with the task's repository and the tools of
// [repo.Repo], which is also the problem's Data. The solution is a patch.
func (s *Suite) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	t, recipe, err := s.find(setup.TaskID)
	if err != nil {
		return bench.Problem{}, err
	}
	w, err := s.open(ctx, t, recipe, forAgent)
	if err != nil {
		return bench.Problem{}, err
	}
	problem, err := w.problem(ctx)
	if err != nil {
		return bench.Problem{}, errors.Join(fmt.Errorf("%s: %w", t.ID, err), w.close())
	}
	return problem, nil
}

func (w *workspace) problem(ctx context.Context) (bench.Problem, error) {
	t := w.task
	if err := w.must(ctx, "hiding later commits", forgetScript, "", t.base()); err != nil {
		return bench.Problem{}, err
	}
	r, err := repo.Open(ctx, w.box, repo.Options{RunTests: w.runTests, TestTimeout: agentTestTime, Restore: t.Shape == taskFile})
	if err != nil {
		return bench.Problem{}, err
	}
	advice, err := w.advice()
	return bench.Problem{
		Statement: t.Statement, Instructions: r.Instructions() + "\n\n" + advice, Language: "diff",
		Sandbox: w.box, Tools: r.Tools(), Check: r.Check, Reference: t.Gold, Data: r, Close: w.close,
		Salvage: func(ctx context.Context, _ agent.Result) (string, error) { return w.salvage(ctx, r) },
	}, err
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

// advice tells the model what the repository's own files do not.
func (w *workspace) advice() (string, error) {
	command := harness.Script{w.recipe.Command([]string{"tests/some_folder/test_something.py"})}
	if w.root != "" {
		command = command.Local(w.box.Info().Workspace)
	}
	if w.task.Launch { // it need not be tested with pytest
		command = harness.Script{""}
	}
	page, err := template.New("").Parse(instructions)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = page.Execute(&b, map[string]any{
		"Repo": w.task.Repo, "Offline": w.offline, "Hidden": w.task.Shape != taskFile, "Command": command[0],
	})
	return strings.TrimSpace(b.String()), err
}
