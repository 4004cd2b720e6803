package cli

import (
	"errors"
	"strings"
	"testing"
)

func TestAgentFlagsThatMakeNoSense(t *testing.T) {
	for _, args := range []string{
		"--temperature nan", "--temperature -1", "--max-cost inf", "--timeout 0", "--replay a.jsonl",
	} {
		var f AgentFlags
		fs := NewFlags("")
		f.Register(fs)
		if err := Parse(fs, strings.Fields("--model ollama:m "+args), 0); err != nil {
			t.Fatal(err)
		}
		if _, err := f.Runner(); !errors.As(err, new(usageError)) {
			t.Errorf("%s: %v", args, err)
		}
	}
}
