package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

// mostTasks bounds the tasks that an [Unknown] lists, since a suite has hundreds.
const mostTasks = 50

// An Unknown is the names in one field of a filter that no job has.
type Unknown struct {
	// Kind is suite, model, scaffold, run, task or repeat.
	Kind string
	// Missing are those names, and Stored the ones that there are.
	Missing, Stored []string
}

// String says what is missing, and what there is.
func (u Unknown) String() string {
	var missing []string
	for _, name := range u.Missing {
		missing = append(missing, strconv.Quote(name))
	}
	stored := cmp.Or(strings.Join(u.Stored, ", "), "none")
	if u.Kind == "task" && len(u.Stored) > mostTasks {
		stored = fmt.Sprintf("%s and %d more", strings.Join(u.Stored[:mostTasks], ", "), len(u.Stored)-mostTasks)
	}
	return fmt.Sprintf("no results have the %s %s; the %ss are: %s", u.Kind, strings.Join(missing, " or "), u.Kind, stored)
}

// Unknown returns the names in f that no job in any of dbs has, run or not. Beside
// right names [DB.Results] passes them over, which would leave a report or an export
// short without a word. Names that exist are no mistake, even if no job has them all.
func (f Filter) Unknown(ctx context.Context, dbs ...*DB) (all []Unknown, err error) {
	// each calls visit with the jobs that a filter picks, until it returns false.
	each := func(f Filter, visit func(bench.Job) bool) {
		f.Planned, f.NoTrajectories = true, true
		for _, db := range dbs {
			for r, failure := range db.Results(ctx, f) {
				err = cmp.Or(err, failure)
				if err != nil || !visit(r.Job) {
					return
				}
			}
		}
	}
	for _, field := range []struct {
		kind  string
		names []string
		alone Filter
		of    func(bench.Job) string
	}{
		{"suite", f.Suites, Filter{Suites: f.Suites}, func(j bench.Job) string { return j.Suite }},
		{"model", f.Models, Filter{Models: f.Models}, func(j bench.Job) string { return j.Model }},
		{"scaffold", f.Scaffolds, Filter{Scaffolds: f.Scaffolds}, func(j bench.Job) string { return j.Scaffold }},
		{"run", f.Runs, Filter{Runs: f.Runs}, bench.Job.RunID},
		{"task", f.TaskIDs, Filter{TaskIDs: f.TaskIDs}, func(j bench.Job) string { return j.TaskID }},
		{"repeat", strings.Fields(strings.Trim(fmt.Sprint(f.Repeats), "[]")), Filter{Repeats: f.Repeats}, func(j bench.Job) string { return strconv.Itoa(j.Repeat) }},
	} {
		missing := slices.Clone(field.names)
		if len(missing) > 0 {
			each(field.alone, func(job bench.Job) bool {
				found := field.of(job)
				missing = slices.DeleteFunc(missing, func(name string) bool { return name == found })
				return len(missing) > 0
			})
		}
		if len(missing) == 0 {
			continue
		}
		stored := map[string]bool{}
		each(Filter{}, func(job bench.Job) bool {
			name := field.of(job)
			if field.kind == "run" { // an id does not say what the run is
				name += " (" + strings.Join(strings.Fields(job.Suite+" "+job.Model+" "+job.Scaffold), " ") + ")"
			}
			stored[name] = true
			return true
		})
		delete(stored, "") // a control has no model
		all = append(all, Unknown{field.kind, missing, slices.Sorted(maps.Keys(stored))})
	}
	return all, err
}
