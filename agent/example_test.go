package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"log"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example() {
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

	// A script stands in for a model such as openai.FromEnv("groq:openai/gpt-oss-120b").
	model := providertest.New("```python\nfinal_answer(min(['A1', 'B2', 'C3'], key=stock))\n```")

	runner := agent.Runner{Provider: model, Executor: box, Tools: []agent.Tool{stock}}
	result, err := runner.Run(ctx, agent.Task{Prompt: "Which of A1, B2 and C3 runs out first?"})
	fmt.Println(result.Answer, err)
	// Output: B2 <nil>
}

func ExampleAsk() {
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

// A run and a judge of its answer draw on one budget, which then has too little
// left for a second run.
func ExampleBudget() {
	model := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		text := `{"name": "final_answer", "arguments": {"answer": 463}}`
		return provider.Reply{Message: provider.Message{Text: text}, Usage: provider.Usage{Input: 300, Output: 50}}, nil
	})
	budget := &agent.Budget{Limits: agent.Limits{OutputTokens: 100}}
	ctx, cancel := budget.Start(context.Background())
	defer cancel()

	runner, task := agent.Runner{Provider: model}, agent.Task{Prompt: "What is the 90th prime?"}
	first, _ := runner.Run(ctx, task)
	question := provider.Message{Role: provider.RoleUser, Text: "Is " + first.Answer.String() + " prime?"}
	_, err := agent.Complete(ctx, model, provider.Request{Messages: []provider.Message{question}})
	second, _ := runner.Run(ctx, task)
	fmt.Println(first.Stop, err, second.Stop, budget.Usage().Output)
	// Output: answer <nil> output_limit 100
}

func ExampleTask_images() {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 64, 64))); err != nil {
		log.Fatal(err)
	}
	screenshot := agent.NewTool("screenshot", "Shows you the page.", func(context.Context, struct{}) (provider.Image, error) {
		return provider.NewImage("page.png", file.Bytes())
	})
	model := providertest.New().Call("screenshot", nil).Call("final_answer", map[string]string{"answer": "yes"})
	runner := agent.Runner{Provider: model, Tools: []agent.Tool{screenshot}, Native: true}
	result, err := runner.Run(context.Background(), agent.Task{
		Prompt: "Does the page match the design?",
		Images: []provider.Image{{Name: "design.png", Data: file.Bytes()}},
	})
	fmt.Println(result.Steps[0].PromptImages[0].Name, result.Steps[0].Images[0].Name, result.Answer, err)
	// Output: design.png page.png yes <nil>
}

// With Chat a reply in plain text is the answer, even if it is a question.
func ExampleRunner_chat() {
	model := providertest.New("Which order do you mean?", "Order 7 is on its way.")
	runner := agent.Runner{Provider: model, Native: true, Chat: true}
	var result agent.Result
	for _, prompt := range []string{"Where is my order?", "Number 7."} {
		result, _ = runner.Run(context.Background(), agent.Task{Prompt: prompt, History: result.History()})
		fmt.Println(result.Answer)
	}
	// Output:
	// Which order do you mean?
	// Order 7 is on its way.
}

// A run stops in the middle of its code, and goes on in another sandbox, as it would in
// another process. The mail is sent once.
func ExampleSuspend() {
	type args struct {
		Text string `json:"text"`
	}
	mail := agent.NewTool("mail", "Mail the customer.", func(_ context.Context, in args) (string, error) {
		fmt.Println("mail:", in.Text)
		return "sent", nil
	})
	refund := agent.NewTool("refund", "Pay an order back.", func(ctx context.Context, in args) (string, error) {
		call, _ := agent.CallFrom(ctx)
		if !call.Approved {
			return "", agent.Suspend("a refund needs a manager")
		}
		fmt.Println("refund:", in.Text) // a payment service would get call.ID as its idempotency key
		return "paid", nil
	})
	model := providertest.New("```python\nmail('We are sorry.')\nfinal_answer(refund('order 7'))\n```")
	run := func(task agent.Task) (agent.Result, error) {
		box, err := rlimit.Open(context.Background(), sandbox.Config{})
		if err != nil {
			log.Fatal(err)
		}
		defer box.Close()
		return agent.Runner{Provider: model, Executor: box, Tools: []agent.Tool{mail, refund}}.Run(context.Background(), task)
	}

	result, err := run(agent.Task{Prompt: "Order 7 came broken."})
	fmt.Println(errors.Is(err, agent.ErrSuspended), result.Pending[0].Reason)
	stored, _ := json.Marshal(result)

	var saved agent.Result
	if err := json.Unmarshal(stored, &saved); err != nil {
		log.Fatal(err)
	}
	result, err = run(agent.Task{Resume: &saved, Decisions: []agent.Decision{{ID: saved.Pending[0].ID, Allow: true}}})
	fmt.Println(result.Answer, err)
	// Output:
	// mail: We are sorry.
	// true a refund needs a manager
	// refund: order 7
	// paid <nil>
}

func ExampleAsTool() {
	researcher := agent.Runner{Provider: providertest.New("In 1889."), Chat: true}
	model := providertest.New().Call("research", map[string]string{"task": "When was the Eiffel Tower built?"}).Say("It dates from 1889.")
	lead := agent.Runner{
		Provider: model, Native: true, Chat: true,
		Tools:  []agent.Tool{agent.AsTool("research", "Finds facts.", researcher)},
		Limits: agent.Limits{OutputTokens: 10_000}, // for both together
	}
	result, err := lead.Run(context.Background(), agent.Task{Prompt: "How old is the Eiffel Tower?"})
	fmt.Println(result.Answer, result.Requests, err)
	fmt.Println(result.Steps[0].Tools[0].Run.Answer)
	// Output:
	// It dates from 1889. 3 <nil>
	// In 1889.
}

// Neither call returns before the other has begun.
func ExampleParallel() {
	box, err := rlimit.Open(context.Background(), sandbox.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()
	var begun sync.WaitGroup
	begun.Add(2)
	weather := agent.NewTool("weather", "The sky over a city.", func(_ context.Context, in struct {
		City string `json:"city"`
	}) (string, error) {
		begun.Done()
		begun.Wait()
		return "sun in " + in.City, nil
	})
	model := providertest.New("```python\nimport asyncio\nfinal_answer(', '.join(await asyncio.gather(weather('Oslo'), weather('Rome'))))\n```")
	runner := agent.Runner{Provider: model, Executor: box, Tools: []agent.Tool{agent.Parallel(weather)}}
	result, err := runner.Run(context.Background(), agent.Task{Prompt: "How is the weather in Oslo and Rome?"})
	fmt.Println(result.Answer, err)
	// Output: sun in Oslo, sun in Rome <nil>
}

func ExampleRunner_Events() {
	clock := agent.NewTool("clock", "The time.", func(context.Context, struct{}) (string, error) { return "noon", nil })
	model := providertest.New().Call("clock", nil).Say("It is noon.")
	runner := agent.Runner{Provider: model, Native: true, Chat: true, Tools: []agent.Tool{clock}}
	for event := range runner.Events(context.Background(), agent.Task{Prompt: "What time is it?"}) {
		switch event.Kind {
		case agent.EventDelta:
			fmt.Print(event.Delta.Text)
		case agent.EventUse:
			fmt.Printf("[%s: %s]\n", event.Use.Name, event.Use.Output)
		case agent.EventEnd:
			fmt.Printf("\n[%s]\n", event.Result.Stop)
		}
	}
	// Output:
	// [clock: noon]
	// It is noon.
	// [answer]
}

// An audit sees the call that a policy vetoes.
func ExampleJoinHooks() {
	audit := agent.Hooks{AfterTool: func(_ context.Context, use agent.ToolUse) { fmt.Println(use.Name+":", use.Output) }}
	policy := agent.Hooks{BeforeTool: func(_ context.Context, call agent.ToolCall) (context.Context, error) {
		if !call.ReadOnly {
			return nil, errors.New("this is a dry run")
		}
		return nil, nil
	}}
	done := func(context.Context, struct{}) (string, error) { return "done", nil }
	runner := agent.Runner{
		Provider: providertest.New().Call("read", nil).Call("erase", nil).Say("I could only read it."), Native: true, Chat: true,
		Tools: []agent.Tool{agent.ReadOnly(agent.NewTool("read", "", done)), agent.NewTool("erase", "", done)},
		Hooks: agent.JoinHooks(audit, policy),
	}
	if _, err := runner.Run(context.Background(), agent.Task{Prompt: "Read the file and erase it."}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// read: done
	// erase: erase was not allowed: this is a dry run
}
