package main

import (
	"context"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/sandbox"
)

// addSuspects gives the issue its suspects, and the runner the tools of the
// code graph. A repository that cannot be indexed is repaired without them.
func addSuspects(ctx context.Context, workspace sandbox.Commander, runner *agent.Runner, issue *repo.Issue) {
	index, found, err := survey(ctx, workspace, issue.Text)
	if err != nil {
		row("Note", "going on without suspects: %v", err)
		return
	}
	for _, tool := range index.Tools() { // a server's tool keeps its name
		if !slices.ContainsFunc(runner.Tools, func(t agent.Tool) bool { return t.Spec().Name == tool.Spec().Name }) {
			runner.Tools = append(runner.Tools, tool)
		}
	}
	issue.Hints = found.Suspects()
	var paths []string
	for _, f := range found.Files[:min(len(found.Files), 3)] {
		paths = append(paths, f.Path)
	}
	list("Suspects", paths)
	list("Note", found.Warnings)
}

func survey(ctx context.Context, workspace sandbox.Commander, issue string) (*locate.Index, locate.Result, error) {
	files, err := locate.Snapshot(ctx, workspace)
	if err != nil {
		return nil, locate.Result{}, err
	}
	index, err := locate.Build(ctx, files, locate.Options{})
	if err != nil {
		return nil, locate.Result{}, err
	}
	found, err := locate.Locator{}.Locate(ctx, index, issue)
	return index, found, err
}
