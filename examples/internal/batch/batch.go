// Package batch is what the programs mbpp and swebench share: one model solves one
// task or many. It is apart from package cli so that the others link no database.
package batch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/catalog"
	"github.com/agentsmith/agentsmith/bench/progress"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// A Batch is an experiment with one model and one scaffold, and where its
// solutions go.
type Batch struct {
	// Experiment gets its tasks, its store and its cap from the flags. Its OnResult
	// also receives the results that the store held finished.
	bench.Experiment
	// Options are those of the suite. Their Tasks are set by [Batch.Parse].
	Options catalog.Options

	program              *cli.Program
	taskFile, output, db string
	verbose              bool
}

// Add adds the flags of a batch to p.
func Add(p *cli.Program) *Batch {
	b := &Batch{program: p}
	p.StringVar(&b.taskFile, "task-file", "", "`FILE` with one task")
	p.StringVar(&b.Options.Tasks, "tasks", "", "many tasks: a file, a URL or the name of a public data set, as `SOURCE`")
	p.StringSliceVar(&b.Select.IDs, "ids", nil, "only the tasks with these `IDS`, apart by commas or spaces")
	p.IntVar(&b.Select.Limit, "limit", 0, "only the first `N` tasks")
	p.IntVar(&b.Select.Sample, "sample", 0, "only `N` tasks, drawn by --seed")
	p.Int64Var(&b.Select.Seed, "seed", 0, "the seed `N` of --sample")
	p.AttachFlag(&b.Options.Images)
	p.IntVar(&b.Workers, "workers", 1, "work on `N` tasks at once")
	p.StringVar(&b.output, "output", "", "`FILE` for the solution, or for many as JSON Lines")
	p.BoolVarP(&b.verbose, "verbose", "v", false, "show the steps of many tasks too, one task at a time")
	p.StringVar(&b.db, "db", "", "store the results in `DB`, an SQLite file or a postgres:// URL, and do only the tasks that it lacks")
	p.Float64Var(&b.MaxDollars, "max-total-cost", 0, "at most so many `DOLLARS` for all tasks together")
	return b
}

// Parse parses the program's command line and states the rules of a batch's flags.
// Under --task-file, limits replace the suite's, since the task's own grader checks them.
func (b *Batch) Parse(limits agent.Limits) {
	p := b.program
	p.Parse(0)
	p.Require(b.taskFile == "" || b.Options.Tasks == "", "give --task-file or --tasks, not both")
	p.Require(b.Workers >= 1 && b.Select.Limit >= 0 && b.Select.Sample >= 0, "--workers must be at least 1, and --limit and --sample not negative")
	p.Require(!p.Changed("max-total-cost") || b.MaxDollars > 0 && !math.IsInf(b.MaxDollars, 0), "--max-total-cost must be a number above 0")
	if b.taskFile != "" {
		b.Options.Tasks, b.Options.Limits = b.taskFile, limits
	}
	p.Protect(b.Options.Tasks, "the tasks in "+b.output)
}

// Run runs the batch on the suite of that name. It writes each solution as it
// ends, after those that the database holds finished.
func (b *Batch) Run(ctx context.Context, name string) (err error) {
	p, single := b.program, b.taskFile != ""
	b.Settings.CountWaits = single // as the task's own grader does
	b.Suite = cli.Open(p, func() (*catalog.Suite, error) { return catalog.Open(ctx, name, b.Options) })
	if b.db != "" {
		b.Store = cli.Open(p, func() (*store.DB, error) { return store.Open(ctx, b.db) })
		p.Protect(b.db, "the database") // only now, since the database may be new
	}
	plan := cli.Get(p, func() (bench.Plan, error) { return b.Plan(ctx) })
	p.Require(!single || len(plan.Jobs) == 1, "%s holds %d tasks: use --tasks for many", b.taskFile, len(plan.Jobs))
	p.Require(!p.Changed("attach") || len(plan.Jobs) == 1, "--attach is for one task, and there are %d: name one with --ids", len(plan.Jobs))
	solutions, e := p.Output(b.output), b.Experiment
	p.Do(solutions.Check)
	if err := p.Check(); err != nil {
		return err
	}
	solutions.Indent = single
	defer func() { err = errors.Join(err, solutions.Close()) }()
	e.OnResult = func(r bench.Result, s bench.Summary) (err error) {
		if single || b.output != "" {
			err = solutions.AddResult(bench.FormatSolutions, r)
		}
		if b.OnResult != nil {
			err = errors.Join(err, b.OnResult(r, s))
		}
		return err
	}
	start := time.Now()
	if err := resend(ctx, e, plan.Jobs); err != nil {
		return err
	}
	display := progress.Display{Out: os.Stderr, NoBar: b.verbose, Limit: cli.Limit}
	if len(plan.Jobs) == 1 || b.verbose {
		e.Hooks, e.Workers = agent.JoinHooks(e.Hooks, console.Hooks(os.Stderr)), 1
	}
	summary, err := display.Run(ctx, p.TraceExperiment(e))
	if summary.Done == 0 {
		return err
	}
	report := os.Stdout
	if single { // standard output may have the solution
		report = os.Stderr
	}
	display.Summary(report, summary, time.Since(start))
	if err == nil && summary.Errors > 0 {
		err = fmt.Errorf("%d of %d tasks ended in an error", summary.Errors, summary.Jobs)
	}
	return err
}

// resend gives e.OnResult the results of jobs that e's store, if any, holds finished.
func resend(ctx context.Context, e bench.Experiment, jobs []bench.Job) error {
	if e.Store == nil {
		return nil
	}
	for _, job := range jobs {
		r, err := e.Store.Load(ctx, job)
		if err == nil && r.Verdict.Status.Finished() {
			err = e.OnResult(r, bench.Summary{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
