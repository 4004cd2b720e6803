package main

import (
	"context"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/projects"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

func loadProjects(ctx context.Context, f suiteFlags, b *cli.Sandboxes) (bench.Suite, error) {
	return projects.Load(ctx, f.tasks, projects.Options{Opener: b.Opener, Config: b.Config, Workspaces: "workspaces"})
}

func builtinRetrieval() bench.Scaffold {
	library, _ := project.NewLibrary(context.Background(), projects.Documents(), nil) // they are part of the program
	return projects.Retrieval(library)
}
