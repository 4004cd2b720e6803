// Customtool gives an agent a Go function, and takes its answer as a Go value.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

type query struct {
	SKU string `json:"sku" jsonschema_description:"a product code, such as A1"`
}

type level struct {
	Units  int `json:"units"`
	PerDay int `json:"sold_per_day"`
}

// stock runs in this process when the model's Python calls stock("A1").
func stock(_ context.Context, q query) (level, error) {
	found, ok := map[string]level{"A1": {120, 8}, "B2": {45, 9}, "C3": {30, 2}}[q.SKU]
	if !ok {
		return level{}, fmt.Errorf("there is no product %q", q.SKU) // a ToolError in Python
	}
	return found, nil
}

type forecast struct {
	SKU  string  `json:"sku"`
	Days float64 `json:"days_left"`
}

func main() {
	cli.Main("customtool", "Ask a model which product runs out first.\n\n  customtool --model PROVIDER:MODEL", run)
}

func run(ctx context.Context, p *cli.Program) error {
	agents := p.AgentFlags()
	where := p.SandboxFlags()
	p.Parse(0)
	runner := agents.Runner()
	box, err := p.Open(ctx, where)
	if err != nil {
		return err
	}
	runner.Executor = box
	runner.Hooks = agent.JoinHooks(runner.Hooks, console.Hooks(os.Stderr))
	runner.Tools = []agent.Tool{agent.NewTool("stock", "Units on hand and daily sales of a product.", stock)}
	first, result, err := agent.Ask[forecast](ctx, runner, agent.Task{Prompt: "Which of A1, B2 and C3 runs out first?"})
	if limit := cli.Limit(result); limit != "" {
		return fmt.Errorf("stopped by %s: %w", limit, err)
	}
	if err == nil {
		fmt.Printf("%q runs out in %g days.\n", first.SKU, first.Days)
	}
	return err
}
