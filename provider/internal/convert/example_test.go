package convert_test

import (
	"fmt"

	"github.com/tmc/langchaingo/llms"

	"github.com/agentsmith/agentsmith/provider/internal/convert"
)

func Example() {
	message, finish := convert.Reply(&llms.ContentResponse{Choices: []*llms.ContentChoice{
		{Content: "Looking."},
		{ToolCalls: []llms.ToolCall{{ID: "1", FunctionCall: &llms.FunctionCall{Name: "get_patch"}}}},
	}})
	fmt.Printf("%s %s %s\n", message.Text, message.Calls, finish)
	// Output: Looking. [{1 get_patch {}}] calls
}
