package programs

import (
	"context"
	"fmt"

	"github.com/tmc/langchaingo/llms/fake"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/langchain"
)

func Example_langchain() {
	model := langchain.New("fake", fake.NewFakeLLM([]string{"<think>Easy.</think>Paris."}))
	reply, err := model.Complete(context.Background(), provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "The capital of France?"}},
	})
	fmt.Println(reply.Message.Text, reply.Usage.Estimated, err)
	// Output: Paris. true <nil>
}
