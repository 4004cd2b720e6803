package console_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// A screen hands each line to the test.
type screen chan string

func (s screen) Write(p []byte) (int, error) {
	s <- string(p)
	return len(p), nil
}

// training is a tool that takes a minute between its two lines.
type training struct{}

func (training) Spec() provider.ToolSpec { return provider.ToolSpec{Name: "train"} }

func (training) Call(_ context.Context, call agent.ToolCall) (agent.ToolResult, error) {
	_, _ = io.WriteString(call.Output, "epoch 1\n")
	time.Sleep(time.Minute)
	_, _ = io.WriteString(call.Output, "epoch 2\n")
	return agent.ToolResult{Value: agent.Text("epoch 1\nepoch 2\n")}, nil
}

func TestASlowStepIsShownWhileItRunsAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines, start := make(screen), time.Now()
		model := providertest.New().Call("train", struct{}{}).Call("final_answer", map[string]int{"answer": 1})
		go func() {
			defer close(lines)
			runner := agent.Runner{Provider: model, Native: true, Tools: []agent.Tool{training{}}, Hooks: console.Hooks(lines)}
			if _, err := runner.Run(t.Context(), agent.Task{Prompt: "Train."}); err != nil {
				t.Error(err)
			}
		}()
		var got string
		for line := range lines {
			if strings.Contains(line, "epoch") {
				got += time.Since(start).String() + line
			}
		}
		if got != "500ms  > epoch 1\n1m0s  > epoch 2\n" {
			t.Errorf("%q", got)
		}
	})
}
