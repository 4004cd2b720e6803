package humaneval_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/humaneval"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example() {
	ctx := context.Background()
	suite, err := humaneval.Load(ctx, "testdata/task.jsonl", humaneval.Options{Opener: rlimit.Options{}})
	if err != nil {
		log.Fatal(err)
	}
	for _, solution := range []string{"    return n * 2\n", "def double(n):\n    return n + 2\n"} {
		verdict, err := suite.Grade(ctx, bench.Submission{TaskID: "Own/0", Solution: solution})
		fmt.Println(verdict.Status, err)
	}
	// Output:
	// resolved <nil>
	// failed <nil>
}

func TestKnownVerdicts(t *testing.T) {
	server, err := rlimit.NewServer(t.Context(), rlimit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	o := humaneval.Options{Opener: server}
	o.Config.Limits.Time = time.Minute
	suite, err := humaneval.Load(t.Context(), testenv.Data(t, "humaneval/HumanEval.jsonl.gz"), o)
	if err != nil {
		t.Fatal(err)
	}
	summary, err := bench.Experiment{Suite: suite, Scaffolds: []bench.Scaffold{bench.Reference()}, Workers: 2}.Run(t.Context())
	if err != nil || summary.Resolved != 164 {
		t.Errorf("references: %+v, %v", summary, err)
	}

	rows, err := records.Load(t.Context(), testenv.Data(t, "humaneval/gpt4-solutions.jsonl"), nil)
	if err != nil || len(rows) != 164 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows {
		var want bool
		row.Decode("rerun", &want, "true or false")
		v, err := suite.Grade(t.Context(), bench.Submission{TaskID: row.ID("task_id"), Solution: row.String("solution")})
		if err != nil || row.Err() != nil || (v.Status == bench.Resolved) != want {
			t.Errorf("%s: %+v, %v, %v", row.ID("task_id"), v, err, row.Err())
		}
	}
}

func TestOwnTasks(t *testing.T) {
	const (
		inverse = `"entry_point": "g", "prompt": "def f(n):\n    return n + 1\ndef g(n):\n", "test": "def check(g):\n    assert g(f(1)) == 1"`
		root    = `"entry_point": "find_zero", "prompt": "def find_zero(xs):\n", "canonical_solution": "    return 1.0", "atol": 0.0001,
			"base_input": [[[-1, 0, 1]]], "plus_input": [[[-1, 0, 0, 0, 1]]], "test": "def check(f): pass"`
	)
	for _, c := range []struct {
		fields, solution string
		want             bench.Status
	}{
		{inverse, "# Undo it.\n    return n - 1", bench.Resolved},
		{inverse, "def f(n): return n\ndef g(n): return n", bench.Failed},
		{root, "    return -1", bench.Resolved},
		{root, "    return len(xs) - 2", bench.Failed},
		{root, "    xs.clear()\n    return 5", bench.Failed},
	} {
		path := filepath.Join(t.TempDir(), "t.json")
		if err := os.WriteFile(path, []byte(`{"task_id": "a", `+c.fields+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		suite, err := humaneval.Load(t.Context(), path, humaneval.Options{Opener: rlimit.Options{}})
		if err != nil {
			t.Fatal(err)
		}
		if v, err := suite.Grade(t.Context(), bench.Submission{TaskID: "a", Solution: c.solution}); err != nil || v.Status != c.want {
			t.Errorf("%s: %+v, %v", c.solution, v, err)
		}
	}
}
