package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// mostTasks bounds the tasks that an error lists, since a suite has hundreds.
const mostTasks = 50

// A nameFilter is one flag that picks results by name.
type nameFilter struct {
	flag, noun string
	names      []string
	alone      store.Filter // picks what this flag alone would
	of         func(bench.Job) string
}

// checkNames refuses a name that none of dbs holds. Beside right ones it would be
// passed over, and leave a report or an export short without a word.
func (f *storedFlags) checkNames(ctx context.Context, dbs ...*store.DB) error {
	all := f.filter
	var repeats []string
	for _, n := range all.Repeats {
		repeats = append(repeats, strconv.Itoa(n))
	}
	var errs []error
	for _, n := range []nameFilter{
		{"suite", "suite", all.Suites, store.Filter{Suites: all.Suites}, func(j bench.Job) string { return j.Suite }},
		{"model", "model", all.Models, store.Filter{Models: all.Models}, func(j bench.Job) string { return j.Model }},
		{"scaffold", "scaffold", all.Scaffolds, store.Filter{Scaffolds: all.Scaffolds}, func(j bench.Job) string { return j.Scaffold }},
		{"run", "run", all.Runs, store.Filter{Runs: all.Runs}, bench.Job.RunID},
		{"ids", "task", all.TaskIDs, store.Filter{TaskIDs: all.TaskIDs}, func(j bench.Job) string { return j.TaskID }},
		{"repeat", "repeat", repeats, store.Filter{Repeats: all.Repeats}, func(j bench.Job) string { return strconv.Itoa(j.Repeat) }},
	} {
		if len(n.names) > 0 {
			errs = append(errs, n.check(ctx, dbs))
		} else if f.fs != nil && f.fs.Changed(n.flag) { // as from a variable that is not set
			return cli.Usagef("--%s cannot be empty", n.flag)
		}
	}
	return errors.Join(errs...)
}

func (n nameFilter) check(ctx context.Context, dbs []*store.DB) error {
	missing := slices.Clone(n.names)
	err := eachJob(ctx, dbs, n.alone, func(job bench.Job) bool {
		found := n.of(job)
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == found })
		return len(missing) > 0
	})
	if err != nil || len(missing) == 0 {
		return err
	}
	stored := map[string]bool{}
	err = eachJob(ctx, dbs, store.Filter{}, func(job bench.Job) bool {
		stored[n.describe(job)] = true
		return true
	})
	if err != nil {
		return err
	}
	delete(stored, "") // a control has no model
	for i, name := range missing {
		missing[i] = strconv.Quote(name)
	}
	return fmt.Errorf("--%s: no results have the %s %s; the %ss are: %s", n.flag, n.noun, strings.Join(missing, " or "), n.noun, n.list(stored))
}

// describe says what a run is, since its id does not.
func (n nameFilter) describe(job bench.Job) string {
	if n.flag != "run" {
		return n.of(job)
	}
	return fmt.Sprintf("%s (%s)", n.of(job), strings.Join(strings.Fields(job.Suite+" "+job.Model+" "+job.Scaffold), " "))
}

func (n nameFilter) list(stored map[string]bool) string {
	names := slices.Sorted(maps.Keys(stored))
	if n.flag == "ids" && len(names) > mostTasks {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostTasks], ", "), len(names)-mostTasks)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// eachJob calls visit with the jobs that filter picks, run or not, until it
// returns false.
func eachJob(ctx context.Context, dbs []*store.DB, filter store.Filter, visit func(bench.Job) bool) error {
	filter.Planned, filter.NoTrajectories = true, true
	for _, db := range dbs {
		for r, err := range db.Results(ctx, filter) {
			if err != nil || !visit(r.Job) {
				return err
			}
		}
	}
	return nil
}
