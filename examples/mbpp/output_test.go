package main

import (
	"strings"
	"testing"
)

func TestOutputMayNotBeTheTasks(t *testing.T) {
	err := run(t.Context(), []string{"--tasks", "tasks.jsonl", "--output", "./tasks.jsonl"})
	if err == nil || !strings.Contains(err.Error(), "would replace the tasks") {
		t.Error(err)
	}
}
