package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// mostTasks bounds the tasks that an [Unknown] lists, since a suite has hundreds.
const mostTasks = 50

// An Unknown lists the names in one field of a filter that no job has.
type Unknown struct {
	// Kind is suite, model, scaffold, run, task or repeat.
	Kind string
	// Missing are those names, and Stored the ones that there are.
	Missing, Stored []string
}

// String says what is missing, and what there is.
func (u Unknown) String() string {
	missing := lo.Map(u.Missing, func(name string, _ int) string { return strconv.Quote(name) })
	most := len(u.Stored)
	if u.Kind == "task" {
		most = mostTasks
	}
	stored := cmp.Or(clip.List(u.Stored, most), "none")
	return fmt.Sprintf("no results have the %s %s; the %ss are: %s", u.Kind, strings.Join(missing, " or "), u.Kind, stored)
}

// Unknown returns the names in f that no job in any of dbs has, run or not.
// [DB.Results] silently matches nothing for such a name, so a typo would leave a report
// or an export short. Each name is checked by itself: a filter whose names all exist
// can still match no job.
func (f Filter) Unknown(ctx context.Context, dbs ...*DB) (all []Unknown, err error) {
	for _, field := range []struct {
		kind, column string
		names        []string
	}{
		{"suite", "u.suite", f.Suites},
		{"model", "u.model", f.Models},
		{"scaffold", "u.scaffold", f.Scaffolds},
		{"run", "r.run", f.Runs},
		{"task", "r.task_id", f.TaskIDs},
		{"repeat", "r.repeat", strings.Fields(strings.Trim(fmt.Sprint(f.Repeats), "[]"))},
	} {
		if len(field.names) == 0 {
			continue
		}
		stored := map[string]string{}
		for _, db := range dbs {
			if err := db.read(ctx, func(t *tx) { t.names(field.column, stored) }); err != nil {
				return nil, err
			}
		}
		missing := lo.Without(field.names, lo.Keys(stored)...)
		delete(stored, "") // a control has no model
		if len(missing) > 0 {
			all = append(all, Unknown{field.kind, missing, slices.Sorted(maps.Values(stored))})
		}
	}
	return all, nil
}

// names adds each value of a column to found, with the words that show it to a user.
func (t *tx) names(column string, found map[string]string) {
	var name, run string
	query := "SELECT DISTINCT " + column + ", u.suite || ' ' || u.model || ' ' || u.scaffold FROM results r JOIN runs u ON u.id = r.run"
	for range t.rows(query, nil, &name, &run) {
		found[name] = name
		if column == "r.run" { // an id does not say what the run is
			found[name] += " (" + strings.Join(strings.Fields(run), " ") + ")"
		}
	}
}
