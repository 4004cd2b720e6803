// Mbpp solves MBPP tasks with a model, and grades the solutions.
package main

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/examples/internal/batchdb"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
)

const usage = `Solve MBPP tasks with a model, and grade the solutions.

  mbpp --model PROVIDER:MODEL --task-file task.json --output solution.json
  mbpp --model PROVIDER:MODEL [--tasks SOURCE] [--split test] [--ids 11 12] [--limit N] [--workers N]

SOURCE is a file, a URL, mbpp or mbpp-sanitized. With no tasks named, they are the test split of mbpp-sanitized.
Unless flags say otherwise, a task may take 10 steps, 100,000 input tokens, 32,000 output tokens and 900 seconds.
Under --task-file it may take 10 steps, 6,000 input tokens, 1,500 output tokens and 120 seconds.`

var taskFileLimits = agent.Limits{Steps: 10, InputTokens: 6000, OutputTokens: 1500, Time: 120 * time.Second, ObservationBytes: 1500}

func main() { cli.Main("mbpp", run) }

func run(ctx context.Context, args []string) error {
	var (
		batch     batchdb.Flags
		agent     cli.AgentFlags
		executors cli.SandboxFlags
		servers   mcpflags.Flags
		split     string
	)
	fs := cli.NewFlags(usage)
	batch.TaskFileLimits = taskFileLimits
	batch.Register(fs)
	cli.SplitFlag(fs, &split)
	agent.Register(fs)
	executors.Register(fs)
	servers.Register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	source, err := batch.Source("mbpp-sanitized")
	if err != nil {
		return err
	}
	if ids, _ := fs.GetStringSlice("ids"); batch.Tasks+batch.TaskFile+split == "" && !slices.ContainsFunc(ids, outsideTestSplit) {
		split = "test"
	}
	tools, clients, err := servers.Connect(ctx, "run_tests")
	if err != nil {
		return err
	}
	defer clients.Close()
	agent.Tools = tools
	settings, err := agent.Settings()
	if err != nil {
		return err
	}
	model, err := agent.Model()
	if err != nil {
		return err
	}
	boxes, err := executors.Open(ctx)
	if err != nil {
		return err
	}
	defer boxes.Close()
	suite, err := mbpp.Load(ctx, source, mbpp.Options{Opener: boxes.Opener, Config: boxes.Config, Split: split})
	if err != nil {
		return err
	}
	return batch.Run(ctx, bench.Experiment{Suite: agent.Equip(suite), Models: []bench.Model{model}, Settings: boxes.Label(settings)})
}

func outsideTestSplit(id string) bool {
	n, _ := strconv.Atoi(id)
	return n < 11 || n > 510
}
