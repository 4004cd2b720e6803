package repo_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func ExampleWorkspaceTools() {
	ctx := context.Background()
	box, err := rlimit.Open(ctx, sandbox.Config{Env: []string{"PATH=/nowhere"}}) // they need no program but Python
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()
	tools, err := repo.WorkspaceTools(ctx, box)
	if err != nil {
		log.Fatal(err)
	}
	write, list := tools[2], tools[3]
	_, _ = write.Call(ctx, agent.ToolCall{Args: []byte(`{"filepath": "notes/today.txt", "content": "Rain."}`)})
	result, err := list.Call(ctx, agent.ToolCall{Args: []byte(`{}`)})
	fmt.Println(result.Value, err)
	// Output: notes/today.txt <nil>
}

func TestReadersOverlap(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, files{"a.py": "def f():\n    return f\n"}), repo.Options{})
	args := map[string]string{"read_file": "a.py", "list_files": "."}
	var declared []string
	var calls sync.WaitGroup
	for _, tool := range w.Tools() {
		spec := tool.Spec()
		if spec.ReadOnly {
			declared = append(declared, fmt.Sprint(spec.Name[:4], " ", spec.Parallel))
		}
		for i := 0; i < 3 && spec.Parallel; i++ {
			calls.Go(func() {
				arg, ok := args[spec.Name]
				if !ok {
					arg = "f"
				}
				if text, err := w.try(spec.Name, arg); err != nil || !strings.Contains(text, "a.py") && !strings.Contains(text, "def f") {
					t.Errorf("%s: %s, %v", spec.Name, text, err)
				}
			})
		}
	}
	calls.Wait()
	if got := strings.Join(declared, ", "); got != "read true, list true, sear true, sear true, find true, get_ false" {
		t.Errorf("read-only and parallel: %s", got)
	}
}

func TestFindTests(t *testing.T) {
	const failing = "import unittest\nimport calc\nclass T(unittest.TestCase):\n    def test_sum(self): self.fail('wrong sum')\n"
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"folder": {files{"calc.py": "", "tests/test_calc.py": failing}, "wrong sum"},
		"suffix": {files{"calc.py": "", "calc_test.py": failing}, "wrong sum"},
		"alone":  {files{"calc.py": "", "tests.py": failing}, "wrong sum"},
		"make":   {files{"Makefile": "test := 1\ncheck:\n\t@echo checked\n"}, "checked"},
		"none":   {files{"calc.py": "", "package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "no test command"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "make" {
				testenv.Program(t, "make")
			}
			work, err := repo.OpenCopy(t.Context(), local(t), testrepo.New(t, test.files), repo.CopyOptions{FindTests: true})
			testenv.Check(t, err)
			defer work.Close()
			result, err := work.Test(t.Context())
			contains(t, fmt.Sprint(result.Log, err), test.want)
		})
	}
}
