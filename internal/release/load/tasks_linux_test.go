package load

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/custom"
	"github.com/agentsmith/agentsmith/bench/progress"
	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/describe"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A cheap suite has one idle sandbox for all its tasks, since to open one for each would
// hide the cost of the harness.
type cheap struct {
	bench.Suite
	box    sandbox.Sandbox
	checks string
}

// List gives each task a private file, as check_files do.
func (c cheap) List(ctx context.Context, q bench.Query) (bench.Listing, error) {
	list, err := c.Suite.List(ctx, q)
	list.Private = slices.Clone(list.Private)
	for _, task := range list.Tasks {
		list.Private = append(list.Private, filepath.Join(c.checks, task.ID))
	}
	return list, err
}

func (c cheap) Prepare(_ context.Context, setup bench.Setup) (bench.Problem, error) {
	return bench.Problem{Statement: setup.TaskID, Sandbox: c.box}, nil
}

// guesser is a model that solves the tasks whose id ends in one of some digits.
func guesser(digits string) bench.Model {
	return bench.Model{Name: digits, Provider: provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		id := req.Messages[1].Text
		if !strings.Contains(digits, id[len(id)-1:]) {
			id = "unknown"
		}
		return reply(req, id), nil
	})}
}

// BenchmarkTasks runs two models on a suite of 500 tasks and on one of 5,000.
func BenchmarkTasks(b *testing.B) {
	box := testbox.Rlimit(b).Open(b, sandbox.Config{})
	grow(b, 500, func(t *trial) {
		ctx, dir := t.Context(), t.TempDir()
		var rows []byte
		for i := range t.size {
			rows = fmt.Appendf(rows, `{"id": "task-%d", "prompt": %q, "expected": "task-%[1]d"}`+"\n", i, strings.Repeat("Say the name. ", 40))
		}
		file := filepath.Join(dir, "tasks.jsonl")
		testenv.Check(t, os.WriteFile(file, rows, 0o600))
		db := must(store.Open(ctx, filepath.Join(dir, "runs.db")))
		defer db.Close()
		e := bench.Experiment{
			Models: []bench.Model{guesser("012345"), guesser("34567")}, Scaffolds: []bench.Scaffold{bench.OneShot()},
			Store: db, Workers: 2, MaxDollars: 100,
		}
		run := func(reused int) {
			s := must((&progress.Display{Out: io.Discard}).Run(ctx, e))
			if s.Resolved != t.size*11/10 || s.Done != 2*t.size || s.Reused != reused {
				t.Fatalf("the run came to %+v", s)
			}
		}
		t.phase("load", func() { e.Suite = cheap{must(custom.Load(ctx, file, custom.Options{})), box, dir} })
		t.phase("run", func() { run(0) })
		t.phase("resume", func() { run(2 * t.size) })
		plan := must(e.Plan(ctx))
		t.phase("progress", func() { testenv.Check(t, describe.Runs(io.Discard, plan, must(db.Progress(ctx, plan.ID)))) })

		all := db.Results(ctx, store.Filter{})
		for _, r := range []struct {
			name  string
			write func(io.Writer, iter.Seq2[bench.Result, error], report.Options) error
		}{{"report-html", report.HTML}, {"report-text", report.Text}} {
			t.phase(r.name, func() { testenv.Check(t, r.write(io.Discard, all, report.Options{})) })
		}
		t.phase("compare", func() {
			must(report.Compare(report.Side{Results: all, Runs: e.Models[0].Name}, report.Side{Results: all, Runs: e.Models[1].Name}))
		})
		export := func(name string, format bench.Format, f store.Filter) {
			t.weighed(name, func() int { return must(bench.Export(io.Discard, format, db.Results(ctx, f))) })
		}
		export("export", bench.FormatJSONLines, store.Filter{})
		// Each kind of filter gives the database another way to go.
		export("export-plan", bench.FormatCSV, store.Filter{Plan: plan.ID})
		export("export-suite", bench.FormatPredictions, store.Filter{Suites: []string{"custom"}, Models: []string{e.Models[0].Name}})
		export("export-runs", bench.FormatATIF, store.Filter{Runs: []string{plan.Jobs[0].RunID(), plan.Jobs[1].RunID()}})
		var some []string
		for _, task := range plan.Tasks[:t.size/5] {
			some = append(some, task.ID)
		}
		export("export-tasks", bench.FormatSolutions, store.Filter{TaskIDs: some})
	})
}
