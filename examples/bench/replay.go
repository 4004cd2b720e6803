package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/describe"
	"github.com/agentsmith/agentsmith/internal/show"
)

const replayUsage = `Run stored replies through the sandbox again, with no model, and show where the observations differ.

  bench replay [--db DB] [--tasks SOURCE] [--ids ID...] [--run ID] [--model M] [--scaffold S]

Give the same --tasks, --split and executor flags as to bench run. Nothing is stored.`

func replay(ctx context.Context, p *cli.Program) error {
	var tasks suiteFlags
	stored := addStoredFlags(p)
	tasks.add(p)
	p.Parse(0)
	dbs, err := stored.open(ctx)
	if err != nil {
		return err
	}
	var suite bench.Suite
	var replayed, differing, broken int
	for r, err := range dbs[0].Results(ctx, stored.filter) {
		switch {
		case err != nil:
			return err
		case len(r.Trajectory.Steps) == 0:
			continue
		case suite == nil: // the first result says which suite to open
			tasks.name = r.Job.Suite
			suite = tasks.open(ctx, true)
			if err := p.Check(); err != nil {
				return err
			}
		case r.Job.Suite != tasks.name:
			return cli.Usagef("the results are of several suites: pick one with --suite")
		}
		replayed++
		var again bench.Replayed
		scaffolds, err := findScaffolds(ctx, r.Job.Scaffold)
		if err == nil {
			again, err = bench.Replay(ctx, suite, scaffolds[0], r)
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			show.Line(os.Stdout, "%s: cannot replay: %v", describe.Job(r.Job), err)
			broken++
		case describe.Replay(os.Stdout, r, again):
			differing++
		}
	}
	if replayed == 0 {
		return errors.New("no stored result with steps matches")
	}
	fmt.Printf("%d replayed, %d differ.\n", replayed-broken, differing)
	if broken > 0 {
		return fmt.Errorf("%d could not be replayed", broken)
	}
	return nil
}
