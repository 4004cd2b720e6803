package batch

import (
	"fmt"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

func Example() {
	p := cli.New("", []string{"--task-file", "task.json"})
	b := Add(p)
	b.Parse(agent.Limits{Steps: 10})
	fmt.Println(b.Options.Tasks, b.Options.Limits.Steps, p.Check())
	// Output: task.json 10 <nil>
}
