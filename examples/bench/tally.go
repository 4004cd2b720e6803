package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// preview prints a plan and how much of it is stored. It makes no database.
func preview(ctx context.Context, path string, plan bench.Plan) error {
	progress := slices.Repeat([]bench.Summary{{Jobs: 1}}, len(plan.Jobs))
	if !missingDB(path) {
		db, err := store.Open(ctx, path)
		if err != nil {
			return err
		}
		defer db.Close()
		for i, job := range plan.Jobs {
			r, err := db.Load(ctx, job)
			if err != nil {
				return err
			}
			progress[i] = r.Summary()
		}
	}
	first, s := plan.Jobs[0], bench.Summary{}.Add(progress...)
	fmt.Printf("%s %s: %d jobs, of which %d are finished and %d would run.\n\n",
		first.Suite, cli.Plain(first.Variant), s.Jobs, s.Done-s.Errors, s.Jobs-s.Done+s.Errors)
	return printRuns(plan, progress)
}

// conclude prints the totals of each run of a plan, and of all.
func conclude(ctx context.Context, db *store.DB, plan bench.Plan, s bench.Summary, took time.Duration) error {
	progress, err := db.Progress(ctx, plan.ID)
	if err != nil {
		return err
	}
	if err := printRuns(plan, progress); err != nil {
		return err
	}
	_, err = fmt.Print("\n", cli.Summarize(s, took))
	return err
}

func printRuns(plan bench.Plan, progress []bench.Summary) error {
	var firsts []bench.Job
	runs := map[string][]bench.Summary{}
	for i, standing := range progress {
		id := plan.Jobs[i].RunID()
		if runs[id] == nil {
			firsts = append(firsts, plan.Jobs[i])
		}
		runs[id] = append(runs[id], standing)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Run\tModel\tScaffold\tJobs\tResolved\tErrors\tNot run\tCost")
	for _, job := range firsts {
		s := bench.Summary{}.Add(runs[job.RunID()]...)
		model, cost := cmp.Or(job.Model, "none"), "-"
		if s.Origin != "" {
			model += " (" + string(s.Origin) + ")"
		}
		if s.Requests > 0 {
			cost = cli.Cost(s.Usage)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%d\t%d\t%s\n", job.RunID(), cli.Plain(model), job.Scaffold, s.Jobs, cli.Resolved(s), s.Errors, s.Jobs-s.Done, cost)
	}
	return table.Flush()
}
