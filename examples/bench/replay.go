package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

const replayUsage = `Run stored replies through the sandbox again, with no model, and show where the observations differ.

  bench replay [--db DB] [--tasks SOURCE] [--ids ID...] [--run ID] [--model M] [--scaffold S]

Give the same --tasks, --split and executor flags as to bench run. Nothing is stored.`

func replay(ctx context.Context, args []string) error {
	var (
		stored storedFlags
		tasks  suiteFlags
	)
	fs := cli.NewFlags(replayUsage)
	stored.register(fs)
	tasks.register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	db, err := stored.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	var suite bench.Suite
	var replayed, differing, broken int
	for r, err := range db.Results(ctx, stored.filter) {
		switch {
		case err != nil:
			return err
		case len(r.Trajectory.Steps) == 0:
			continue
		case suite == nil:
			var done func()
			tasks.name = r.Job.Suite
			if suite, done, err = tasks.load(ctx, true); err != nil {
				return err
			}
			defer done()
		case r.Job.Suite != tasks.name:
			return cli.Usagef("the results are of several suites: pick one with --suite")
		}
		differs, err := replayOne(ctx, suite, r)
		if replayed++; ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			fmt.Println(cli.Plain(fmt.Sprintf("%s: cannot replay: %v", jobName(r.Job), err)))
			broken++
		} else if differs {
			differing++
		}
	}
	if replayed == 0 {
		return errors.New("no stored result with steps matches")
	}
	if fmt.Printf("%d replayed, %d differ.\n", replayed-broken, differing); broken > 0 {
		return fmt.Errorf("%d could not be replayed", broken)
	}
	return nil
}

func replayOne(ctx context.Context, suite bench.Suite, stored bench.Result) (differs bool, err error) {
	scaffolds, err := findScaffolds(stored.Job.Scaffold)
	if err != nil {
		return false, err
	}
	again, err := bench.Replay(ctx, suite, scaffolds[0], stored)
	if err != nil {
		return false, err
	}
	before, now := stored.Verdict.Status, again.Result.Verdict.Status
	text := fmt.Sprintf("%s: %d of %d steps differ; %s before, %s now\n",
		jobName(stored.Job), len(again.Differences), len(stored.Trajectory.Steps), doubted(stored.Verdict), doubted(again.Result.Verdict))
	text += indent("  warning: ", strings.Join(again.Warnings, "\n"))
	for _, d := range again.Differences {
		if d.Unreached {
			d.Replayed = "(the replay ended before this step)"
		}
		text += fmt.Sprintf("  step %d\n", d.Step) + indent("  │ ", d.Source) + indent("  - ", d.Stored) + indent("  + ", d.Replayed)
	}
	fmt.Print(cli.Plain(text))
	return len(again.Differences) > 0 || before != now, nil
}

func doubted(v bench.Verdict) string {
	return cli.Verdict(bench.Verdict{Status: v.Status, Flags: v.Flags})
}

func indent(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}
