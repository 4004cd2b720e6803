//go:build linux

package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestSuspectsAndTheirTools(t *testing.T) {
	args := append(setUp(t), "--task-file", "task.json", "--model-name", "m")
	for flag, on := range map[string]bool{"--no-locate=false": true, "--no-locate": false} {
		script := providertest.New(
			"```python\nprint(locate('add') if 'locate' in dir() else 'no graph')\n```",
			"```python\nedit_file('sums.py', 'a - b', 'a + b')\nfinal_answer('done')\n```")
		model := httptest.NewServer(providertest.Handler(script))
		defer model.Close()
		if s := solve(t, append(args, "--provider-url", model.URL, flag)...); s.Verdict.Status != bench.Resolved {
			t.Fatalf("%s: %+v", flag, s)
		}
		messages := script.Requests()[1].Messages
		if prompt, output := messages[1].Text, messages[3].Text; strings.Contains(prompt, "\nsums.py") != on || strings.Contains(output, "sums.py") != on {
			t.Errorf("with %s the prompt was\n%s\nand the output\n%s", flag, prompt, output)
		}
	}
}
