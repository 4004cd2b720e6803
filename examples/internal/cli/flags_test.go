package cli

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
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

func TestLabelsFollowTheFlagsAlone(t *testing.T) {
	for args, want := range map[string]map[string]string{
		"":                                {},
		"--executor auto --network=false": {},
		"--executor docker --network":     {"executor": "docker", "network": "on"},
		"--repos clones --setup make":     {"workspace": "checkout", "setup": "make"},
	} {
		var f SandboxFlags
		fs := NewFlags("")
		f.Register(fs)
		fs.String("repos", "", "")
		fs.String("setup", "", "")
		if err := Parse(fs, strings.Fields(args), 0); err != nil {
			t.Fatal(err)
		}
		if got := f.Label(bench.Settings{}).Labels; !maps.Equal(got, want) {
			t.Errorf("%s: %v, want %v", args, got, want)
		}
	}
}
