//go:build linux

package main

import (
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestMCPTools(t *testing.T) {
	model := providertest.New(maintest.Step("edit_file('sums.py', 'a - b', hint())\nfinal_answer(get_patch())"))
	s := solve(t, slices.Concat(setUp(t), maintest.Model(t, model), maintest.MCP(t, "a + b"), []string{"--task-file", "task.json"})...)
	if s.Verdict.Status != bench.Resolved {
		t.Errorf("%+v", s)
	}
}
