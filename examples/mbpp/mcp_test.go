//go:build linux

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestMCPTools(t *testing.T) {
	t.Chdir(t.TempDir())
	const task = `{"task_id": 1, "task_definition": "Return one.", "function_definition": "def f():", "test_list": ["assert f() == 1"]}`
	if err := os.WriteFile("task.json", []byte(task), 0o644); err != nil {
		t.Fatal(err)
	}
	model := providertest.New(maintest.Step("final_answer(hint())"))
	err := cli.New(usage, slices.Concat(maintest.Model(t, model), maintest.MCP(t, "def f(): return 1"), []string{"--task-file", "task.json", "--output", "out.json"})).Run(t.Context(), run)
	if solution, _ := os.ReadFile("out.json"); err != nil || !strings.Contains(string(solution), `"resolved"`) {
		t.Errorf("%v\n%s", err, solution)
	}
}
