package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/projects"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/hostgit"
)

func loadProjects(ctx context.Context, f suiteFlags, b *cli.Sandboxes) (bench.Suite, error) {
	return projects.Load(ctx, f.tasks, projects.Options{Opener: b.Opener, Config: b.Config, Workspaces: f.workspaces})
}

func builtinRetrieval() bench.Scaffold {
	library, _ := project.NewLibrary(context.Background(), projects.Documents(), project.LibraryOptions{}) // they are part of the program
	return projects.Retrieval(library)
}

// folderScaffolds returns those of names that bring a folder of the user's:
// retrieval:DIR and healing:DIR with documents, and baseline:DIR with projects.
func folderScaffolds(names []string) (found []bench.Scaffold, err error) {
	for _, name := range names {
		kind, dir, _ := strings.Cut(name, ":")
		retrieving := map[string]func(*project.Library) bench.Scaffold{"retrieval": projects.Retrieval, "healing": projects.Healing}[kind]
		if dir == "" || retrieving == nil && kind != "baseline" {
			continue
		}
		var scaffold bench.Scaffold
		if retrieving == nil {
			scaffold, err = projects.Baseline(dir)
		} else {
			var library *project.Library
			library, err = loadLibrary(context.Background(), dir)
			scaffold = retrieving(library)
		}
		if err != nil {
			return nil, fmt.Errorf("--scaffold %s: %w", name, err)
		}
		scaffold.Name = name // so that a worker or a replay finds it again
		found = append(found, scaffold)
	}
	return found, nil
}

func loadLibrary(ctx context.Context, dir string) (*project.Library, error) {
	files, err := hostgit.Unignored(ctx, dir, os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	return project.NewLibrary(ctx, files, project.LibraryOptions{})
}
