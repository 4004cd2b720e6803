package convert_test

import (
	"fmt"

	"github.com/tmc/langchaingo/llms"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/convert"
)

func Example() {
	reply := convert.Reply(provider.Request{}, &llms.ContentResponse{Choices: []*llms.ContentChoice{
		{Content: "Looking."},
		{ToolCalls: []llms.ToolCall{{ID: "1", FunctionCall: &llms.FunctionCall{Name: "get_patch"}}}},
	}}, provider.Usage{}, nil)
	fmt.Printf("%s %s %s\n", reply.Message.Text, reply.Message.Calls, reply.Finish)
	// Output: Looking. [{1 get_patch {}}] calls
}
