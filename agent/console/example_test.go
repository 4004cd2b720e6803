package console_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func ExampleHooks() {
	var log strings.Builder
	runner := agent.Runner{
		Provider: providertest.New(`<tool_call>{"name": "final_answer", "arguments": {"answer": 42}}</tool_call>`),
		Hooks:    console.Hooks(&log), // or os.Stderr
	}
	result, err := runner.Run(context.Background(), agent.Task{Prompt: "What is 6 times 7?"})
	shown, _, _ := strings.Cut(log.String(), "given.") // the tokens and the time follow
	fmt.Println(shown + "given.")
	fmt.Println(result.Answer, err)
	// Output:
	// Step 1
	//   │ final_answer(answer=42)
	//   Answer given.
	// 42 <nil>
}

func ExamplePlain() {
	fmt.Println(console.Plain("\x1b[2Jgone"))
	// Output: �[2Jgone
}

func ExamplePulls() {
	show := console.Pulls(os.Stdout)
	for _, bytes := range []int64{1 << 20, 2 << 20} { // of one layer
		show(sandbox.Progress{Image: "python:3.12", TotalLayers: 7, Bytes: bytes, TotalBytes: 300 << 20})
	}
	// Output: Pulling python:3.12: 0 of 7 layers, 1 of 300 MiB
}
