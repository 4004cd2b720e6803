package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/samber/lo"
)

const undated = "undated"

// byDate sets runs against the periods in which their tasks were created, on the common tasks.
func (b *board) byDate() *table {
	// A result that was stored without its task's date takes that of any other.
	dated := filter(allAttempts(b.runs...), func(a *attempt) bool { return !a.created.IsZero() })
	created := lo.SliceToMap(dated, func(a *attempt) (string, time.Time) { return a.task, a.created })
	period := func(a *attempt) string {
		if when, known := created[a.task]; known {
			return periodOf(when, b.cutoffs)
		}
		return undated
	}
	slices.SortFunc(dated, func(a, b *attempt) int { return a.created.Compare(b.created) })
	names := lo.Uniq(mapped(dated, period))
	if len(names) < 2 && (len(names) == 0 || len(b.cutoffs) == 0) {
		return nil
	}
	if slices.ContainsFunc(allAttempts(b.runs...), func(a *attempt) bool { return a.Status != "" && period(a) == undated }) {
		names = append(names, undated)
	}
	note := join(" ", "By the date of each task, with 95% intervals. A model may have been trained on tasks from before its cutoff, "+
		"but tasks of different periods also differ in how hard they are.", b.basis())
	return fill(table{ID: "dates", Title: "By date", Note: note}, b.runs, 1, func(row *row, r *run) {
		row.add("Run", runCell(r.common))
		for _, name := range names {
			part := r.common.only(func(a *attempt) bool { return period(a) == name })
			c := heatCell(part)
			row.add(name, c.with(join(", ", c.Aside, rateCell(part).Aside)))
		}
	})
}

// periodOf names the span between cutoffs that holds t, or without any its year.
func periodOf(t time.Time, cutoffs []time.Time) string {
	if len(cutoffs) == 0 {
		return fmt.Sprint(t.UTC().Year())
	}
	cutoffs = slices.SortedFunc(slices.Values(cutoffs), time.Time.Compare)
	switch next := slices.IndexFunc(cutoffs, t.Before); next {
	case 0:
		return "before " + date(cutoffs[0])
	case -1:
		return "from " + date(cutoffs[len(cutoffs)-1])
	default:
		return fmt.Sprintf("from %s, before %s", date(cutoffs[next-1]), date(cutoffs[next]))
	}
}
