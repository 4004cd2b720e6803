package catalog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

// Stored results are found by their labels, so these may never change.
func TestLabelsAreThoseOfStoredResults(t *testing.T) {
	say := func(context.Context, struct{}) (string, error) { return "", nil }
	options := Options{
		Sandbox: auto.Options{Name: "docker", Runtime: "runsc", Config: sandbox.Config{Image: "i", Python: "p", Packages: []string{"y<2", "x", "x"}, Network: true, Env: []string{"A=1"}}},
		Tools:   []agent.Tool{agent.NewTool("b", "", say), agent.NewTool("a", "", say)},
		Repos:   "clones", Setup: "make", GraderNetwork: true, KeepImages: true, TestTimeout: 1e9 * time.Second,
	}
	labels := func(o Options) string {
		o.NoExecutor = true
		suite, err := Open(t.Context(), "projects", o)
		if err != nil {
			t.Fatal(err)
		}
		defer suite.Close()
		list, _ := suite.List(t.Context(), bench.Query{})
		return fmt.Sprint(list.Labels)
	}
	const want = "map[executor:docker extra_tools:b,a grader_network:on image:i network:on python:p setup:make test_timeout:1000000000 with:x y<2 workspace:checkout]"
	if got := labels(options); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := labels(Options{Sandbox: auto.Options{Name: "auto"}, TestTimeout: 30 * time.Minute}); got != "map[]" {
		t.Errorf("the defaults give %s", got)
	}
}

func TestNames(t *testing.T) {
	for _, name := range append(ScaffoldNames(), "sprint", "dense:ollama:m", "baseline:", "best-of-0", "best-of-+2", "best-of-N", "best-of-2:", "best-of-2:sprint", "2") {
		s, err := Scaffold(t.Context(), name, nil)
		if known := slices.Contains(ScaffoldNames(), name) && name != "dense"; errors.Is(err, ErrNoScaffold) == known || known && s.Name != name {
			t.Errorf("%s: %q, %v", name, s.Name, err)
		}
	}
	if _, err := Open(t.Context(), "mbpp2", Options{}); err == nil || !strings.Contains(err.Error(), "humaneval, locbench") {
		t.Error(err)
	}
}

func TestASuiteByNameGradesLogs(t *testing.T) {
	const task = `{"instance_id": "a__b-1", "problem_statement": "A bug.", "docker_image": "none", "eval_script": "true"}`
	dir := t.TempDir()
	testrepo.Files{"tasks.jsonl": task, "a__b-1/test_output.txt": ">>>>> Patch Apply Failed\n"}.Write(t, dir)
	suite, err := Open(t.Context(), "swebench", Options{Tasks: filepath.Join(dir, "tasks.jsonl"), NoExecutor: true})
	if err != nil {
		t.Fatal(err)
	}
	graded, err := bench.Grading{Suite: suite}.Logs(t.Context(), dir)
	if err != nil || len(graded) != 1 || graded[0].Verdict.Kind != "patch_failed" {
		t.Errorf("got %+v, %v", graded, err)
	}
}
