package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
)

// BatchFlags choose the tasks of a program that solves one or many, and where
// its solutions go.
type BatchFlags struct {
	// TaskFile names one task, and Tasks many.
	TaskFile, Tasks string
	Output          string
	// TaskFileLimits replace the suite's defaults under --task-file, where the
	// task's own grader checks them.
	TaskFileLimits agent.Limits
	// OnResult, if set, also receives each result.
	OnResult func(bench.Result) error

	selection bench.Selection
	workers   int
	verbose   bool
}

// Register adds the flags to fs.
func (f *BatchFlags) Register(fs *pflag.FlagSet) {
	fs.StringVar(&f.TaskFile, "task-file", "", "`FILE` with one task")
	fs.StringVar(&f.Tasks, "tasks", "", "many tasks: a file, a URL or the name of a public data set, as `SOURCE`")
	fs.StringSliceVar(&f.selection.IDs, "ids", nil, "only the tasks with these `IDS`, apart by commas or spaces")
	fs.IntVar(&f.selection.Limit, "limit", 0, "only the first `N` tasks")
	fs.IntVar(&f.selection.Sample, "sample", 0, "only `N` tasks, drawn by --seed")
	fs.Int64Var(&f.selection.Seed, "seed", 0, "the seed `N` of --sample")
	fs.IntVar(&f.workers, "workers", 1, "work on `N` tasks at once")
	fs.StringVar(&f.Output, "output", "", "`FILE` for the solution, or for many as JSON Lines")
	fs.BoolVarP(&f.verbose, "verbose", "v", false, "show the steps of many tasks too, one task at a time")
}

// Source returns where the tasks are, or otherwise if no flag says.
func (f *BatchFlags) Source(otherwise string) (string, error) {
	switch {
	case f.TaskFile != "" && f.Tasks != "":
		return "", Usagef("give --task-file or --tasks, not both")
	case f.workers < 1 || f.selection.Limit < 0 || f.selection.Sample < 0:
		return "", Usagef("--workers must be at least 1, and --limit and --sample not negative")
	case SameFile(f.Output, f.TaskFile+f.Tasks):
		return "", Usagef("--output would replace the tasks in %s", f.Output)
	case f.TaskFile+f.Tasks+otherwise == "":
		return "", Usagef("give --task-file or --tasks")
	case f.TaskFile+f.Tasks == "":
		return otherwise, nil
	}
	return f.TaskFile + f.Tasks, nil
}

// Run runs e, which has one model and one scaffold, on the chosen tasks. It
// writes each solution as it ends, after those that e's store holds finished.
func (f *BatchFlags) Run(ctx context.Context, e bench.Experiment) (err error) {
	single := f.TaskFile != ""
	e.Select, e.Workers, e.Settings.CountWaits = f.selection, f.workers, single
	if single {
		e.Suite = limited{e.Suite, f.TaskFileLimits}
	}
	plan, err := e.Plan(ctx)
	if err != nil {
		return err
	}
	jobs := plan.Jobs
	if single && len(jobs) > 1 {
		return Usagef("%s holds %d tasks: use --tasks for many", f.TaskFile, len(jobs))
	}
	if err := CheckOutput(f.Output); err != nil {
		return err
	}
	progress := NewProgress(os.Stderr, 1)
	if len(jobs) == 1 || f.verbose {
		e.Hooks, e.Workers = LiveView(os.Stderr), 1
	} else {
		progress = NewProgress(os.Stderr, len(jobs))
	}
	output := Output{Path: f.Output}
	defer func() { err = errors.Join(err, output.Close()) }()
	start := time.Now()
	keep := func(r bench.Result) (err error) {
		if single || f.Output != "" {
			err = addSolution(&output, r, single)
		}
		if f.OnResult != nil {
			err = errors.Join(err, f.OnResult(r))
		}
		return err
	}
	if err := eachFinished(ctx, e.Store, jobs, keep); err != nil {
		return err
	}
	e.OnStart = progress.Resume
	e.OnResult = func(r bench.Result, s bench.Summary) error {
		defer progress.Add(r, s) // a terminal that is stopped must not hold the result back
		return keep(r)
	}
	summary, err := e.Run(ctx)
	progress.Close()
	if summary.Done == 0 {
		return err
	}
	var report io.Writer = os.Stdout
	if single {
		report = os.Stderr
	}
	fmt.Fprint(report, Summarize(summary, time.Since(start)), progress.Stops)
	if err == nil && summary.Errors > 0 {
		err = fmt.Errorf("%d of %d tasks ended in an error", summary.Errors, summary.Jobs)
	}
	return err
}

// addSolution adds r's solution file, on one line unless indent is set.
func addSolution(output *Output, r bench.Result, indent bool) error {
	var line bytes.Buffer
	if _, err := bench.Export(&line, bench.FormatSolutions, func(yield func(bench.Result, error) bool) { yield(r, nil) }); err != nil {
		return err
	}
	if !indent {
		return output.Add(line.Bytes())
	}
	var file bytes.Buffer
	if err := json.Indent(&file, line.Bytes(), "", "  "); err != nil {
		return err
	}
	return output.Add(file.Bytes())
}

// eachFinished calls f with each finished result that store, which may be nil,
// has for jobs.
func eachFinished(ctx context.Context, store bench.Store, jobs []bench.Job, f func(bench.Result) error) error {
	if store == nil {
		return nil
	}
	for _, job := range jobs {
		r, err := store.Load(ctx, job)
		if err == nil && r.Verdict.Status.Finished() {
			err = f(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
