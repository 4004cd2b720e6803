package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/progress"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/show"
)

const gradeUsage = `Score predictions or test logs that were made elsewhere.

  bench grade --suite S [--tasks SOURCE] --predictions FILE [--output FILE] [--workers N]
  bench grade --suite swebench [--tasks SOURCE] --logs DIR [--output FILE]

Logs lie at DIR/<id>/test_output.txt. The output has a line for each prediction or log: task_id, status and reason.`

func grade(ctx context.Context, p *cli.Program) error {
	var tasks suiteFlags
	tasks.addName(p)
	predictions := p.String("predictions", "", "`FILE` of solutions or patches, also as EvalPlus, bigcode-evaluation-harness and OpenHands write it")
	logs := p.String("logs", "", "`DIR` of test logs")
	path := p.String("output", "", "`FILE` for the verdicts (default: standard output)")
	workers := p.Int("workers", 1, "grade `N` at once")
	tasks.add(p)
	p.Parse(0)
	p.Require((*predictions == "") != (*logs == "") && *workers >= 1, "give either --predictions or --logs, and at least 1 for --workers")
	p.Protect(*predictions, "an input")
	p.Protect(tasks.options.Tasks, "an input")
	file := p.Output(*path)
	tasks.where.Warm = *workers
	suite := tasks.open(ctx, *logs == "")
	p.Do(file.Check)
	if err := p.Check(); err != nil {
		return err
	}
	var total bench.Summary
	display := progress.Display{Out: os.Stderr}
	grading := bench.Grading{Suite: suite.Suite, Workers: *workers, OnVerdict: func(g bench.Graded, s bench.Summary) {
		total = s
		display.Add(bench.Result{Job: bench.Job{TaskID: g.TaskID}, Verdict: g.Verdict}, s)
	}}
	verdicts, err := gradeAll(ctx, grading, *predictions, *logs)
	if total.Jobs == 0 { // nothing was graded
		return err
	}
	display.Clear()
	cli.Logf("%d of %d resolved, %d failed, %d errors, %d skipped.", total.Resolved, total.Jobs, total.Failed, total.Errors, total.Skipped)
	if total.Flagged > 0 {
		cli.Logf("%d of those resolved are in doubt: see their flags.", total.Flagged)
	}
	if total.JudgeCalls > 0 {
		cli.Logf("%d verdicts are a judging model's opinion, which took %d calls: %s.", total.Judged, total.JudgeCalls, show.Cost(total.JudgeUsage))
	}
	if err == nil && *logs == "" {
		showPassAtK(ctx, suite, verdicts)
	}
	var lines bytes.Buffer
	if err := bench.WriteVerdicts(&lines, verdicts); err != nil {
		return err
	}
	return errors.Join(err, file.WriteAll(lines.Bytes()))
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

// showPassAtK prints the usual values of k that there are enough solutions for, and
// the largest.
func showPassAtK(ctx context.Context, suite bench.Suite, verdicts []bench.Graded) {
	list, _ := suite.List(ctx, bench.Query{}) // grading has listed it
	for k, more := 1, 1; more > 0; k++ {
		share, tasks := bench.PassAtK(verdicts, k)
		_, more = bench.PassAtK(verdicts, k+1)
		if tasks > 0 && (more == 0 || slices.Contains([]int{1, 5, 10, 100}, k)) {
			cli.Logf("pass@%d: %.1f%% on %d of the suite's %d tasks", k, 100*share, tasks, len(list.Tasks))
		}
	}
	if slices.ContainsFunc(verdicts, func(g bench.Graded) bool { return g.Verdict.Status == bench.Error }) {
		cli.Logf("A solution that ended in an error counts as no attempt.")
	}
}
