package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/catalog"
	"github.com/agentsmith/agentsmith/bench/progress"
	"github.com/agentsmith/agentsmith/bench/temporal"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/describe"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
)

const runUsage = `Run every scaffold with every model on a suite's tasks, and store each result as it ends.

  bench run --suite S [--tasks SOURCE] --model PROVIDER:MODEL... [--scaffold NAME...] [--workers N] [--db DB]

The same command resumes: it does only what is missing or ended in an error, and exits with 0 once nothing is.
--max-cost limits each task. --max-total-cost caps the whole experiment, with what it has cost before.
With --temporal ADDR and --db postgres://..., the tasks go to bench worker processes on any machine.`

func run(ctx context.Context, p *cli.Program) (err error) {
	var (
		e       bench.Experiment
		tasks   suiteFlags
		options temporal.Options
	)
	tasks.addName(p)
	scaffolds := p.StringSlice("scaffold", []string{"codeact"}, "`NAMES` of the scaffolds: "+strings.Join(catalog.ScaffoldNames(), ", ")+", or an outside agent's FILE.toml")
	without := p.StringSlice("without", nil, "leave out these `TOOLS`, for an ablation")
	p.StringSliceVar(&e.Select.IDs, "ids", nil, "only the tasks with these `IDS`, apart by commas or spaces")
	p.IntVar(&e.Select.Sample, "sample", 0, "only `N` tasks, drawn by --seed")
	p.Int64Var(&e.Select.Seed, "seed", 0, "the seed `N` of --sample")
	p.IntVar(&e.Select.Limit, "limit", 0, "only the first `N` tasks")
	p.IntVar(&e.Repeats, "repeat", 1, "run each job `N` times")
	p.IntVar(&e.Workers, "workers", 1, "work on `N` jobs at once; with --temporal, a bound on all machines together")
	p.Float64Var(&e.MaxDollars, "max-total-cost", 0, "at most so many `DOLLARS` for the whole experiment")
	labels := p.StringToString("label", nil, "`NAME=VALUE` that sets these results apart from otherwise equal ones")
	path := dbFlag(p)
	dryRun := p.Bool("dry-run", false, "say what would run, and run nothing")
	agents := p.AgentFlags()
	agents.Compare = true
	p.Lookup("prompt").Usage += `; repeat it to compare several, of which "default" is the scaffold's own`
	tasks.add(p)
	tasks.models = agents.ModelFlags
	remote := addClusterFlags(p)
	p.DurationVar(&options.Heartbeat, "heartbeat", time.Minute, "with --temporal, give a task to another worker after this `TIME` of silence")
	cancel := p.Bool("cancel", false, "with --temporal, stop the experiment that this command started")

	p.Parse(0)
	p.Require(e.Repeats >= 1 && e.Workers >= 1, "--repeat and --workers must be at least 1")
	p.Require((e.Select.Sample >= 1 || !p.Changed("sample")) && (e.Select.Limit >= 1 || !p.Changed("limit")), "--sample and --limit must be at least 1")
	p.Require(!p.Changed("max-total-cost") || e.MaxDollars > 0 && !math.IsInf(e.MaxDollars, 0), "--max-total-cost must be a number above 0")
	p.Require((len(e.Select.IDs) > 0 || !p.Changed("ids")) && len(*scaffolds) > 0, "--ids and --scaffold cannot be empty")
	p.Require(options.Heartbeat >= time.Second, "--heartbeat must be at least 1s")
	p.Require(!*cancel || remote.given(), "--cancel needs --temporal")
	// A worker leaves when it cannot find an experiment.
	p.Require(!remote.given() || *dryRun || *cancel || p.Changed("db"), "--temporal needs the workers' --db")
	for name := range tasks.options.Labels() {
		_, taken := (*labels)[name]
		flag := strings.NewReplacer("allow_hosts", "allow-host", "workspace", "repos", "_", "-").Replace(name)
		p.Require(!taken || p.Lookup(flag) != nil, "--label %s: that name is reserved for a setting of other programs, so choose another", name)
		p.Require(!taken, "--label %s: that name records --%s, so choose another", name, flag)
	}

	here := !*dryRun && !remote.given()
	e.Scaffolds = cli.Get(p, func() ([]bench.Scaffold, error) { return findScaffolds(ctx, *scaffolds...) })
	if slices.ContainsFunc(e.Scaffolds, func(s bench.Scaffold) bool { return !s.NoModel && !s.Control }) {
		e.Models = agents.Models(here)
	}
	if err := p.Check(); errors.Is(err, provider.ErrAuth) { // the judge's key may be missing too
		_, judgeErr := tasks.openJudge(here)
		return cli.JoinDistinct(err, judgeErr)
	}
	e.Settings, e.Prompts = agents.Settings, agents.Prompts
	e.Settings.Without, e.Settings.Labels = *without, *labels
	if !strings.Contains(*path, "://") { // it holds the solutions and verdicts of earlier attempts
		tasks.options.Private = []string{*path}
	}
	e.Suite = tasks.open(ctx, here)
	plan := cli.Get(p, func() (bench.Plan, error) { return e.Plan(ctx) })
	if *dryRun {
		return preview(ctx, p, *path, plan)
	}
	db := openDB(ctx, p, *path)
	if err := p.Check(); err != nil {
		return err
	}
	e.Store = db

	var summary bench.Summary
	start, display := time.Now(), progress.Display{Out: os.Stderr, JobNames: true, Limit: cli.Limit}
	if here {
		summary, err = display.Run(ctx, p.TraceExperiment(e))
	} else {
		options.OnProgress = display.Totals
		summary, err = remote.run(ctx, db, e, options, agents.ModelFlags, *cancel)
		display.Clear()
	}
	if summary.Jobs == 0 {
		return err
	}
	jobs, shown := db.Progress(context.WithoutCancel(ctx), plan.ID) // after Ctrl-C too
	var costs lateCosts
	if shown == nil && (p.Changed("prices") || errors.Is(err, bench.ErrUnpriced)) {
		costs, shown = priceLate(context.WithoutCancel(ctx), db, agents.ModelFlags, plan, jobs)
	}
	if costs.filled {
		total := bench.Summary{}.Add(jobs...)
		summary.Usage, summary.JudgeUsage = total.Usage, total.JudgeUsage
	}
	if shown == nil {
		shown = describe.Runs(os.Stdout, plan, jobs)
		fmt.Println()
		display.Summary(os.Stdout, summary, time.Since(start))
	}
	if costs.filled {
		show.Row(os.Stdout, "Note", "some calls were stored without a cost: give the same --prices to bench compare, report and export")
	}
	return errors.Join(shown, unfinished(summary, err, ctx.Err() != nil && !here, costs.unpriced))
}

// preview prints a plan and how much of it is stored. It makes no database.
func preview(ctx context.Context, p *cli.Program, path string, plan bench.Plan) error {
	jobs := slices.Repeat([]bench.Summary{{Jobs: 1}}, len(plan.Jobs))
	if !cli.MissingDB(path) {
		db := openDB(ctx, p, path)
		for i, job := range plan.Jobs {
			stored := cli.Get(p, func() (bench.Result, error) { return db.Load(ctx, job) })
			jobs[i] = stored.Summary()
		}
	}
	if err := p.Check(); err != nil {
		return err
	}
	first, s := plan.Jobs[0], bench.Summary{}.Add(jobs...)
	show.Line(os.Stdout, "%s %s: %d jobs, of which %d are finished and %d would run.\n", first.Suite, first.Variant, s.Jobs, s.Done-s.Errors, s.Unfinished())
	return describe.Runs(os.Stdout, plan, jobs)
}

// unfinished adds to err what is left to do, if anything is. detached reports that
// the user has left an experiment to the cluster, and unpriced names the models without a price.
func unfinished(s bench.Summary, err error, detached bool, unpriced []string) error {
	switch left := s.Unfinished(); {
	case left == 0:
		return err
	case detached:
		return errors.New("the experiment goes on: the same command attaches to it, and with --cancel stops it")
	case errors.Is(err, bench.ErrBudget):
		return errors.Join(err, fmt.Errorf("%d of %d jobs are unfinished: raise --max-total-cost to go on", left, s.Jobs))
	case errors.Is(err, bench.ErrUnpriced):
		return errors.Join(err, priceAdvice(unpriced))
	case errors.Is(err, provider.ErrBadRequest): // the only such error that pauses a model is that it was not found
		return errors.Join(err, fmt.Errorf("%d of %d jobs are unfinished: correct the model and run again, which keeps the finished jobs of the others", left, s.Jobs))
	}
	return errors.Join(err, fmt.Errorf("%d of %d jobs are unfinished: the same command resumes them", s.Unfinished(), s.Jobs))
}
