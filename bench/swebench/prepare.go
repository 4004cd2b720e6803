package swebench

import (
	"context"
	"errors"

	"github.com/agentsmith/agentsmith/bench"
)

// Prepare opens a sandbox with the task's repository.
func (s *Suite) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	t, recipe, err := s.find(setup.TaskID)
	if err != nil {
		return bench.Problem{}, err
	}
	w, err := s.open(ctx, t, recipe, false)
	if err != nil {
		return bench.Problem{}, err
	}
	if t.Commit != "" {
		if err := w.must(ctx, "hiding later commits", forgetScript, "", t.Commit); err != nil {
			return bench.Problem{}, errors.Join(err, w.close())
		}
	}
	return bench.Problem{Statement: t.Statement, Language: "diff", Sandbox: w.box, Reference: t.Gold, Close: w.close}, nil
}
