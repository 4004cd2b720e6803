package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

const runUsage = `Run every scaffold with every model on a suite's tasks, and store each result as it ends.

  bench run --suite S [--tasks SOURCE] --model PROVIDER:MODEL... [--scaffold NAME...] [--workers N] [--db DB]

The same command resumes: it does only what is missing or ended in an error, and exits with 0 once nothing is.
--max-cost limits each task. --max-total-cost caps the whole experiment, with what it has cost before.
With --temporal ADDR and --db postgres://..., the tasks go to bench worker processes on any machine.`

type runFlags struct {
	fs         *pflag.FlagSet
	suite      suiteFlags
	agent      cli.AgentFlags
	cluster    clusterFlags
	experiment bench.Experiment

	scaffolds, without []string
	labels             map[string]string
	db                 string
	heartbeat          time.Duration
	dryRun, cancel     bool
}

func (f *runFlags) parse(args []string) error {
	fs, e := cli.NewFlags(runUsage), &f.experiment
	f.fs = fs
	f.suite.registerName(fs)
	fs.StringSliceVar(&f.scaffolds, "scaffold", []string{"codeact"}, "`NAMES` of the scaffolds: "+scaffoldNames())
	fs.StringSliceVar(&f.without, "without", nil, "leave out these `TOOLS`, for an ablation")
	fs.StringSliceVar(&e.Select.IDs, "ids", nil, "only the tasks with these `IDS`, apart by commas or spaces")
	fs.IntVar(&e.Select.Sample, "sample", 0, "only `N` tasks, drawn by --seed")
	fs.Int64Var(&e.Select.Seed, "seed", 0, "the seed `N` of --sample")
	fs.IntVar(&e.Select.Limit, "limit", 0, "only the first `N` tasks")
	fs.IntVar(&e.Repeats, "repeat", 1, "run each job `N` times")
	fs.IntVar(&e.Workers, "workers", 1, "work on `N` jobs at once; with --temporal, a bound on all machines together")
	fs.Float64Var(&e.MaxDollars, "max-total-cost", 0, "at most so many `DOLLARS` for the whole experiment")
	fs.StringToStringVar(&f.labels, "label", nil, "`NAME=VALUE` that sets these results apart from otherwise equal ones")
	dbFlag(fs, &f.db)
	fs.BoolVar(&f.dryRun, "dry-run", false, "say what would run, and run nothing")
	f.agent.Register(fs)
	f.suite.register(fs)
	f.cluster.register(fs)
	fs.DurationVar(&f.heartbeat, "heartbeat", time.Minute, "with --temporal, give a task to another worker after this `TIME` of silence")
	fs.BoolVar(&f.cancel, "cancel", false, "with --temporal, stop the experiment that this command started")
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	switch {
	case e.Repeats < 1 || e.Workers < 1:
		return cli.Usagef("--repeat and --workers must be at least 1")
	case fs.Changed("sample") && e.Select.Sample < 1 || fs.Changed("limit") && e.Select.Limit < 1:
		return cli.Usagef("--sample and --limit must be at least 1")
	case fs.Changed("max-total-cost") && (!(e.MaxDollars > 0) || math.IsInf(e.MaxDollars, 0)):
		return cli.Usagef("--max-total-cost must be a number above 0")
	case fs.Changed("ids") && len(e.Select.IDs) == 0 || len(f.scaffolds) == 0:
		return cli.Usagef("--ids and --scaffold cannot be empty")
	case f.heartbeat < time.Second:
		return cli.Usagef("--heartbeat must be at least 1s")
	case f.cancel && f.cluster.address == "":
		return cli.Usagef("--cancel needs --temporal")
	case f.cluster.address != "" && !f.dryRun && !f.cancel && !fs.Changed("db"):
		return cli.Usagef("--temporal needs the workers' --db") // a worker leaves when it cannot find an experiment
	}
	return nil
}

// configure fills in the experiment's scaffolds, models and settings. Unless it
// is to run here, the models have only their names, and need no keys.
func (f *runFlags) configure(here bool) (err error) {
	e := &f.experiment
	if e.Scaffolds, err = findScaffolds(f.scaffolds...); err != nil {
		return err
	}
	if slices.ContainsFunc(e.Scaffolds, func(s bench.Scaffold) bool { return !s.NoModel && !s.Control }) {
		models := f.agent.Named
		if here {
			models = f.agent.Models
		}
		if e.Models, err = models(); err != nil {
			return err
		}
	}
	if e.Settings, err = f.agent.Settings(); err != nil {
		return err
	}
	e.Settings = f.suite.boxes.Label(e.Settings)
	e.Settings.Without = f.without
	maps.Copy(e.Settings.Labels, f.labels)
	return cli.CheckLabels(f.labels)
}

func run(ctx context.Context, args []string) error {
	var f runFlags
	if err := f.parse(args); err != nil {
		return err
	}
	here := !f.dryRun && f.cluster.address == ""
	if err := f.configure(here); err != nil {
		return err
	}
	suite, done, err := f.suite.load(ctx, here)
	if err != nil {
		return err
	}
	defer done()
	f.experiment.Suite = suite
	plan, err := f.experiment.Plan(ctx)
	if err != nil {
		return err
	}
	if f.dryRun {
		return preview(ctx, f.db, plan)
	}
	db, err := store.Open(ctx, f.db)
	if err != nil {
		return err
	}
	defer db.Close()
	start, sit := time.Now(), f.runHere
	if !here {
		sit = f.runOnCluster
	}
	progress := cli.NewProgress(os.Stderr, len(plan.Jobs))
	summary, err := sit(ctx, db, progress)
	if summary.Jobs == 0 {
		return err
	}
	concluded := conclude(context.WithoutCancel(ctx), db, plan, summary, time.Since(start))
	fmt.Print(progress.Stops)
	return errors.Join(concluded, f.unfinished(ctx, summary, err))
}

func (f *runFlags) runHere(ctx context.Context, db *store.DB, progress *cli.Progress) (bench.Summary, error) {
	defer progress.Close()
	e := f.experiment
	e.Store, e.OnStart = db, progress.Resume
	e.OnResult = func(r bench.Result, s bench.Summary) error {
		r.Job.TaskID = jobName(r.Job)
		progress.Add(r, s)
		return nil
	}
	return e.Run(ctx)
}

func jobName(job bench.Job) string {
	return strings.Join(strings.Fields(job.TaskID+" "+job.Model+" "+job.Scaffold), " ")
}

// unfinished returns an error that says what is left to do, if anything is.
func (f *runFlags) unfinished(ctx context.Context, s bench.Summary, err error) error {
	left := s.Jobs - s.Done + s.Errors
	switch {
	case left == 0:
		return err
	case ctx.Err() != nil && f.cluster.address != "":
		return errors.New("the experiment goes on: the same command attaches to it, and with --cancel stops it")
	case errors.Is(err, bench.ErrBudget):
		return errors.Join(err, fmt.Errorf("%d of %d jobs are unfinished: raise --max-total-cost to go on", left, s.Jobs))
	case errors.Is(err, bench.ErrUnpriced):
		return errors.Join(err, errors.New("name a price file with --prices"))
	}
	return errors.Join(err, fmt.Errorf("%d of %d jobs are unfinished: the same command resumes them", left, s.Jobs))
}
