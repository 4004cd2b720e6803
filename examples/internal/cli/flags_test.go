package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func Example() {
	p := New("Count.", []string{"--to", "-1"})
	to := p.Int("to", 3, "the last `NUMBER`")
	p.Parse(0)
	p.Require(*to > 0, "--to must be more than 0")
	fmt.Println(p.Check())
	// Output: --to must be more than 0
}

func TestAgentFlagsThatMakeNoSense(t *testing.T) {
	for _, args := range []string{
		"--temperature nan", "--temperature -1", "--max-cost inf", "--max-cost nan", "--timeout 0", "--max-iterations -1", "--replay a.jsonl",
	} {
		p := New("", strings.Fields("--model ollama:m "+args))
		agents := p.AgentFlags()
		p.Parse(0)
		if _, err := agents.Runner(); !errors.As(err, new(usageError)) {
			t.Errorf("%s: %v", args, err)
		}
	}
}

func TestAKeyDoesNotGoIntoASandbox(t *testing.T) {
	t.Setenv("GROQ_API_KEY_2", "secret")
	p := New("", []string{"--env", "GROQ_API_KEY_2"})
	p.SandboxFlags()
	p.Parse(0)
	if err := p.Check(); !errors.As(err, new(usageError)) || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}
