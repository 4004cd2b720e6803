package main

import (
	"cmp"
	"context"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/humaneval"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/bench/projects"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// suites are the values of --suite.
var suites = map[string]suite{
	"mbpp": {load: func(ctx context.Context, f suiteFlags, b *cli.Sandboxes) (bench.Suite, error) {
		if f.tasks == "" {
			f.tasks, f.split = "mbpp-sanitized", cmp.Or(f.split, "test")
		}
		return mbpp.Load(ctx, f.tasks, mbpp.Options{Opener: b.Opener, Config: b.Config, Split: f.split})
	}},
	"humaneval": {load: func(ctx context.Context, f suiteFlags, b *cli.Sandboxes) (bench.Suite, error) {
		return humaneval.Load(ctx, cmp.Or(f.tasks, "humaneval"), humaneval.Options{Opener: b.Opener, Config: b.Config})
	}},
	"swebench": {images: true, load: func(ctx context.Context, f suiteFlags, b *cli.Sandboxes) (bench.Suite, error) {
		return swebench.Load(ctx, cmp.Or(f.tasks, "lite"), swebench.Options{
			Opener: b.Opener, Config: b.Config, Repos: f.repos, Setup: f.setup, RemoveImages: !f.keepImages, GraderNetwork: f.graderNetwork,
		})
	}},
	"projects": {load: loadProjects},
	"locbench": {noCode: true, load: func(ctx context.Context, f suiteFlags, _ *cli.Sandboxes) (bench.Suite, error) {
		return locbench.Load(ctx, cmp.Or(f.tasks, "lite"), locbench.Options{Repos: f.repos, Gold: f.gold})
	}},
}

// scaffolds returns the values of --scaffold.
func scaffolds() []bench.Scaffold {
	return append([]bench.Scaffold{
		bench.CodeAct(), bench.OneShot(), bench.NativeTools(), bench.Bash(), bench.Reference(), bench.Empty(),
		locbench.CodeAct(), locbench.Rewrite(),
		projects.ZeroShot(), builtinRetrieval(), projects.Healing(nil),
	}, append(locbench.Scaffolds(), locbench.Dense(nil, ""))...)
}
