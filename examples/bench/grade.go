package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

const gradeUsage = `Score predictions or test logs that were made elsewhere.

  bench grade --suite S [--tasks SOURCE] --predictions FILE [--output FILE] [--workers N]
  bench grade --suite swebench [--tasks SOURCE] --logs DIR [--output FILE]

Logs lie at DIR/<id>/test_output.txt. The output has a line for each prediction or log: task_id, status and reason.`

func grade(ctx context.Context, args []string) error {
	var (
		tasks   suiteFlags
		grading bench.Grading
	)
	fs := cli.NewFlags(gradeUsage)
	tasks.registerName(fs)
	predictions := fs.String("predictions", "", "`FILE` of solutions or patches, also as EvalPlus, bigcode-evaluation-harness and OpenHands write it")
	logs := fs.String("logs", "", "`DIR` of test logs")
	output := fs.String("output", "", "`FILE` for the verdicts (default: standard output)")
	fs.IntVar(&grading.Workers, "workers", 1, "grade `N` at once")
	tasks.register(fs)
	err := cli.Parse(fs, args, 0)
	switch {
	case err != nil:
		return err
	case (*predictions == "") == (*logs == "") || grading.Workers < 1:
		return cli.Usagef("give either --predictions or --logs, and at least 1 for --workers")
	case cli.SameFile(*output, *predictions) || cli.SameFile(*output, tasks.tasks):
		return cli.Usagef("--output would replace an input")
	}
	var done func()
	if grading.Suite, done, err = tasks.load(ctx, *logs == ""); err != nil {
		return err
	}
	defer done()
	if err := cli.CheckOutput(*output); err != nil {
		return err
	}
	var progress *cli.Progress
	var total bench.Summary
	grading.OnVerdict = func(g bench.Graded, s bench.Summary) {
		if total = s; progress == nil {
			progress = cli.NewProgress(os.Stderr, s.Jobs)
		}
		progress.Add(bench.Result{Job: bench.Job{TaskID: g.TaskID}, Verdict: g.Verdict}, s)
	}
	verdicts, err := gradeAll(ctx, grading, *predictions, *logs)
	if progress == nil {
		return err
	}
	progress.Close()
	fmt.Fprintf(os.Stderr, "%d of %d resolved, %d failed, %d errors, %d skipped.\n", total.Resolved, total.Jobs, total.Failed, total.Errors, total.Skipped)
	if total.Flagged > 0 {
		fmt.Fprintf(os.Stderr, "%d of those resolved are in doubt: see their flags.\n", total.Flagged)
	}
	if err == nil && *logs == "" {
		showPassAtK(ctx, grading.Suite, verdicts)
	}
	var lines bytes.Buffer
	if err := bench.WriteVerdicts(&lines, verdicts); err != nil {
		return err
	}
	return errors.Join(err, (&cli.Output{Path: *output}).WriteAll(lines.Bytes()))
}

// showPassAtK prints the usual values of k that there are enough solutions for, and
// the largest.
func showPassAtK(ctx context.Context, suite bench.Suite, verdicts []bench.Graded) {
	list, _ := suite.List(ctx, bench.Query{}) // grading has listed it
	for k := 1; ; k++ {
		share, tasks := bench.PassAtK(verdicts, k)
		if tasks == 0 {
			if slices.ContainsFunc(verdicts, func(g bench.Graded) bool { return g.Verdict.Status == bench.Error }) {
				fmt.Fprintln(os.Stderr, "A solution that ended in an error counts as no attempt.")
			}
			return
		}
		if _, more := bench.PassAtK(verdicts, k+1); more == 0 || slices.Contains([]int{1, 5, 10, 100}, k) {
			fmt.Fprintf(os.Stderr, "pass@%d: %.1f%% on %d of the suite's %d tasks\n", k, 100*share, tasks, len(list.Tasks))
		}
	}
}

func gradeAll(ctx context.Context, grading bench.Grading, predictions, logs string) ([]bench.Graded, error) {
	if logs != "" {
		return grading.Logs(ctx, logs)
	}
	submissions, err := bench.LoadPredictions(ctx, predictions)
	if err != nil {
		return nil, err
	}
	return grading.Predictions(ctx, submissions)
}
