// Mbpp solves MBPP tasks with a model, and grades the solutions.
package main

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/batch"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
)

const usage = `Solve MBPP tasks with a model, and grade the solutions.

  mbpp --model PROVIDER:MODEL --task-file task.json --output solution.json
  mbpp --model PROVIDER:MODEL [--tasks SOURCE] [--split test] [--ids 11 12] [--limit N] [--workers N]

SOURCE is a file, a URL, mbpp, mbpp-sanitized or mbpp-plus.
With no tasks named, they are the test split of mbpp-sanitized.
Unless flags say otherwise, a task may take 10 steps, 100,000 input tokens, 32,000 output tokens and 900 seconds.
Under --task-file it may take 10 steps, 6,000 input tokens, 1,500 output tokens and 120 seconds.`

var taskFileLimits = agent.Limits{Steps: 10, InputTokens: 6000, OutputTokens: 1500, Time: 120 * time.Second, ObservationBytes: 1500}

func main() { cli.Main("mbpp", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	b := batch.Add(p)
	p.SplitFlag(&b.Options.Split)
	agents := p.AgentFlags()
	where := p.SandboxFlags()
	servers := mcpflags.Add(p)
	b.Parse(taskFileLimits)
	if b.Options.Tasks == "" && slices.ContainsFunc(b.Select.IDs, outsideTestSplit) {
		b.Options.Tasks = "mbpp-sanitized" // all of it
	}
	b.Options.Tools = servers.Connect(ctx, "run_tests")
	b.Models = []bench.Model{agents.Model()}
	b.Settings = agents.Settings
	b.Options.Sandbox = *where
	return b.Run(ctx, "mbpp")
}

func outsideTestSplit(id string) bool {
	n, _ := strconv.Atoi(id)
	return n < 11 || n > 510
}
