package agent_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func open(t *testing.T, c sandbox.Config) sandbox.Sandbox {
	t.Helper()
	box, err := rlimit.Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return box
}

func py(code string) string { return "Thought: next.\n```python\n" + code + "\n```" }

func call(name, args string) string {
	return "```json\n{\"name\": \"" + name + "\", \"arguments\": " + args + "}\n```"
}

var task = agent.Task{Prompt: "Do it."}

func stockTool() agent.Tool {
	type args struct {
		SKU  string `json:"sku" jsonschema_description:"product code"`
		Days int    `json:"days,omitempty" jsonschema:"minimum=1,default=3"`
	}
	return agent.NewTool("stock", "Units on hand.", func(_ context.Context, in args) (int, error) {
		switch in.SKU {
		case "panic":
			panic("shelf fell")
		case "error":
			return 0, errors.New("no such product")
		}
		return len(in.SKU) * in.Days, nil
	})
}

// run runs r and checks how it stopped.
func run(t *testing.T, r agent.Runner, task agent.Task, want agent.Stop) agent.Result {
	t.Helper()
	result, err := r.Run(t.Context(), task)
	if result.Stop != want || (err == nil) != (want == agent.StopAnswer) {
		t.Fatalf("stop %q with error %v, want %q; steps: %+v", result.Stop, err, want, result.Steps)
	}
	return result
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func last(req provider.Request) provider.Message { return req.Messages[len(req.Messages)-1] }
