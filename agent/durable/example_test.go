package durable_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/durable"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// The conversation is closed while a refund waits, and opened again as after a restart.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "conversation")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	refund := agent.NewTool("refund", "Pay the order back.", func(ctx context.Context, _ struct{}) (string, error) {
		if call, _ := agent.CallFrom(ctx); !call.Approved {
			return "", agent.Suspend("a refund needs a manager")
		}
		return "paid", nil
	})
	model := providertest.New().Call("refund", nil).Say("Your money is on its way.")
	runner := agent.Runner{Provider: model, Native: true, Chat: true, Tools: []agent.Tool{refund}}

	for _, prompt := range []string{"It came broken.", ""} { // a task without a prompt resumes
		c, err := durable.Open(ctx, dir, nil)
		if err != nil {
			log.Fatal(err)
		}
		for _, pending := range c.Result().Pending {
			fmt.Println("approving", pending.Name, c.Decide(agent.Decision{ID: pending.ID, Allow: true}))
		}
		for event := range c.Events(ctx, runner, agent.Task{Prompt: prompt}) {
			if event.Kind == agent.EventEnd {
				fmt.Printf("%s %q\n", event.Result.Stop, event.Result.Answer)
			}
		}
		c.Close()
	}
	// Output:
	// suspended ""
	// approving refund <nil>
	// answer "Your money is on its way."
}
