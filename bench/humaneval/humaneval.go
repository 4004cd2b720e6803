// Package humaneval is the HumanEval suite: Python functions to be written from
// their docstrings.
//
// The agent sees the function's stub and none of the tests. A solution is the
// whole source, or an indented body that follows the stub. Grading, tools and
// limits are those of package mbpp.
package humaneval

import (
	"context"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/pyfunc"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Options configure the suite.
type Options struct {
	// Opener makes a sandbox for each agent and for each run of tests.
	Opener sandbox.Opener
	// Config describes them. Tests run without its import allowlist and its
	// writable host directories.
	Config sandbox.Config
}

// Load reads tasks from source: a file, a URL, or "humaneval" or
// "humaneval-plus", which are downloaded once and cached. A row with EvalPlus's
// inputs is graded on those, and the variant is then "plus".
//
// The suite may hold a sandbox for a second after a grading. It is an [io.Closer],
// and closing it or the opener ends that at once.
func Load(ctx context.Context, source string, o Options) (bench.Suite, error) {
	tasks, err := taskset.Load(ctx, source, map[string]string{
		"humaneval":      "https://raw.githubusercontent.com/openai/human-eval/master/data/HumanEval.jsonl.gz",
		"humaneval-plus": pyfunc.PlusURL("HumanEvalPlus", "v0.1.10"),
	}, "task_id", readTask)
	if err != nil {
		return nil, err
	}
	variant := ""
	if slices.ContainsFunc(tasks, func(t pyfunc.Task) bool { return t.Plus != nil }) {
		variant = "plus"
	}
	return pyfunc.New("humaneval", variant, tasks, &pyfunc.Grader{Opener: o.Opener, Config: o.Config}), nil
}

func readTask(row *records.Record) pyfunc.Task {
	t := pyfunc.Task{ID: row.ID("task_id"), Function: row.String("entry_point"), Stub: row.String("prompt"), Hidden: 1}
	row.Require("prompt", "entry_point")
	if !pytext.IsName(t.Function) {
		row.Failf("entry_point", "must be the name of a function")
	}
	t.Statement = "Complete this function.\n```python\n" + strings.Trim(t.Stub, "\n") + "\n```"
	if body := row.String("canonical_solution"); body != "" {
		t.Reference = t.Stub + body
	}
	if pyfunc.IsPlus(row) {
		t.ReadPlus("humaneval", row)
	} else {
		row.Require("test")
		t.Tests = []string{row.String("test") + "\ncheck(" + t.Function + ")"}
	}
	return t
}
