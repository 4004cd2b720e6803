package agent_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

func TestALateStepCostsNoMoreThanAnEarlyOneInABoundedContext(t *testing.T) {
	type page struct {
		N int `json:"n"`
	}
	read := agent.NewTool("read", "Read a page.", func(context.Context, page) (string, error) { return strings.Repeat("word ", 100), nil })
	for name, stride := range map[string]int{"reading on": 1, "polling": 0} {
		allocated := func(steps int) uint64 {
			n := 0
			model := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
				n += stride
				return provider.Reply{Message: provider.Message{Role: provider.RoleAssistant, Text: call("read", fmt.Sprintf(`{"n": %d}`, n))}}, nil
			})
			r := agent.Runner{Provider: model, Tools: []agent.Tool{read}, Limits: agent.Limits{Steps: steps, ContextTokens: 2000}}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			run(t, r, agent.Task{Prompt: "Read.", History: []agent.Step{{Number: 1, Prompt: "Hello."}}}, agent.StopSteps)
			runtime.ReadMemStats(&after)
			return (after.TotalAlloc - before.TotalAlloc) / uint64(steps)
		}
		if early, late := allocated(50), allocated(500); late > early*3/2 {
			t.Errorf("%s: a step takes %d bytes in a run of 500, and %d in one of 50", name, late, early)
		}
	}
}
