//go:build linux

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestProjectsFromFolders(t *testing.T) {
	dir := t.TempDir()
	err := project.Files{
		"tasks/one/spec.md": "Define the constant ONE in one.py.", "tasks/one/tests/test_one.py": "import one\ndef test_one(): assert one.ONE == 1",
		"mine/one/one.py": "ONE = 1", "notes/style.md": "A constant is in capitals.",
	}.Write(dir)
	if err != nil {
		t.Fatal(err)
	}
	model := providertest.New(`{"files": {"one.py": "ONE = 2"}}`)
	cmd := maintest.Command(t, append([]string{"run", "--suite", "projects", "--tasks", "tasks", "--scaffold", "baseline:mine,retrieval:notes",
		"--python", testenv.Python(t)}, maintest.Model(t, model)...)...)
	cmd.Dir = dir
	stdout, stderr, status := maintest.Run(t, cmd)
	if status != 0 || !strings.Contains(stderr, "baseline:mine: resolved") || !strings.Contains(stderr, "retrieval:notes: failed") {
		t.Fatalf("status %d:\n%s%s", status, stdout, stderr)
	}
	if told := model.Requests()[0].Messages[1].Text; !strings.Contains(told, "in capitals") {
		t.Errorf("the model was told %q", told)
	}
	if kept, _ := filepath.Glob(filepath.Join(dir, "workspaces", "*", "project", "one.py")); len(kept) != 2 {
		t.Errorf("the workspaces hold %q", kept)
	}
}
