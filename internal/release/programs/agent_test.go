package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example_agent() {
	ctx := context.Background()
	box, err := rlimit.Open(ctx, sandbox.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()

	stock := agent.NewTool("stock", "Units on hand for a product.",
		func(_ context.Context, in struct {
			SKU string `json:"sku"`
		}) (int, error) {
			return map[string]int{"A1": 40, "B2": 3, "C3": 17}[in.SKU], nil
		})

	// A script stands in for a model such as openai.FromEnv("groq:qwen/qwen3-32b").
	model := providertest.New("```python\nfinal_answer(min(['A1', 'B2', 'C3'], key=stock))\n```")

	runner := agent.Runner{Provider: model, Executor: box, Tools: []agent.Tool{stock}}
	result, err := runner.Run(ctx, agent.Task{Prompt: "Which of A1, B2 and C3 runs out first?"})
	fmt.Println(result.Answer, err)
	// Output: B2 <nil>
}

func Example_agentAsk() {
	type city struct {
		Name   string `json:"name"`
		People int    `json:"people"`
	}
	model := providertest.New().Call("final_answer", map[string]any{"answer": city{"Lyon", 520000}})

	answer, _, err := agent.Ask[city](context.Background(), agent.Runner{Provider: model, Native: true},
		agent.Task{Prompt: "Name a city in France."})
	fmt.Println(answer.Name, answer.People, err)
	// Output: Lyon 520000 <nil>
}
