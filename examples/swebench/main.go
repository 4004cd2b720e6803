// Swebench solves SWE-bench tasks with a model, and grades the patches.
package main

import (
	"context"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/examples/internal/batchdb"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
)

const usage = `Solve SWE-bench tasks with a model, and grade the patches.

  swebench --model PROVIDER:MODEL --task-file task.json --output solution.json [--patch fix.diff]
  swebench --model PROVIDER:MODEL --tasks SOURCE [--ids ID...] [--workers N] [--predictions preds.jsonl]
  swebench --control gold --tasks SOURCE --ids ID --repos DIR --python venv/bin/python

SOURCE is a file, a URL, lite, verified, full, live-lite or live-verified.
Each task runs in its official image, under containerd or Docker.
With --repos it runs in a checkout instead, and --python, in which {id}, {repo} and {version} are filled in, names
the interpreter that has the repository's dependencies.
Unless flags say otherwise, a task may take 150 steps, 8,000,000 input tokens, 150,000 output tokens, 3,600 seconds
and, if the model's prices are known, $3. Under --task-file it may take 30 steps, 300,000 input tokens, 10,000 output
tokens and 900 seconds.`

var taskFileLimits = agent.Limits{Steps: 30, InputTokens: 300_000, OutputTokens: 10_000, Time: 900 * time.Second}

func main() { cli.Main("swebench", run) }

func run(ctx context.Context, args []string) error {
	var (
		batch   batchdb.Flags
		patches patchFlags
		agent   cli.AgentFlags
		place   placeFlags
		servers mcpflags.Flags
	)
	fs := cli.NewFlags(usage)
	batch.TaskFileLimits = taskFileLimits
	batch.Register(fs)
	patches.register(fs)
	control := fs.String("control", "", "use no model, and grade the patch `NAME`, gold or empty, to check the environment")
	noLocate := fs.Bool("no-locate", false, "give the model no list of suspects, and not the tools locate, callers and callees")
	agent.Register(fs)
	place.register(fs)
	servers.Register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	source, err := batch.Source("")
	if err != nil {
		return err
	}
	tools, clients, err := servers.Connect(ctx, mcpflags.RepoTools)
	if err != nil {
		return err
	}
	defer clients.Close()
	agent.Tools = tools
	e, err := experiment(&agent, *control)
	if err != nil {
		return err
	}
	if *control == "" && !*noLocate {
		e.Scaffolds = []bench.Scaffold{locbench.CodeAct()}
	}
	if err := patches.check(); err != nil {
		return err
	}
	suite, boxes, err := place.load(ctx, source)
	if err != nil {
		return err
	}
	defer boxes.Close()
	e.Suite, e.Settings, batch.OnResult = agent.Equip(suite), boxes.Label(e.Settings), patches.add
	return errors.Join(batch.Run(ctx, e), patches.predictions.Close())
}

// experiment returns the model and its settings, or the control in its place.
func experiment(agent *cli.AgentFlags, control string) (e bench.Experiment, err error) {
	if e.Settings, err = agent.Settings(); err != nil {
		return e, err
	}
	switch {
	case control == "":
		model, err := agent.Model()
		e.Models = []bench.Model{model}
		return e, err
	case agent.Given():
		return e, cli.Usagef("--control uses no model")
	case control == "gold":
		e.Scaffolds = []bench.Scaffold{bench.Reference()}
	case control == "empty":
		e.Scaffolds = []bench.Scaffold{bench.Empty()}
	default:
		return e, cli.Usagef("--control %s: want gold or empty", control)
	}
	return e, nil
}
