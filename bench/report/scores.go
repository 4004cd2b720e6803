package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/mix"
	"github.com/agentsmith/agentsmith/internal/stats"
)

// Tables returns the sections of b that have something to say.
func (b *board) Tables() []*table {
	return filter([]*table{
		b.leaderboard(), b.answerers(), b.matrix(), b.comparisons(), b.passAtK(), b.groups(), b.byDate(), b.groupDetails(), b.outcomes(),
		b.claims(), b.stops(), b.costs(), b.judgeCosts(), b.providers(), b.errors(), b.flags(), b.setup(), b.sharedSetup(),
	}, func(t *table) bool { return t != nil })
}

func (b *board) leaderboard() *table {
	note := "Resolve rate on finished tasks, with its 95% Wilson interval. Errors, skipped tasks and jobs that have not run are left out of the rate. " +
		"Cost, tokens and time are per resolved task." +
		when(b.uneven, " Runs are ranked by comparing each pair on the tasks that both finished. "+
			"Cost, tokens and time cover the common tasks, or a run's own tasks if it did not finish all of those.") +
		when(slices.ContainsFunc(b.runs, func(r *run) bool { return r.unranked }), " A run with no score is not ranked.")
	return fill(table{ID: "leaderboard", Title: "Leaderboard", Note: note}, b.runs, 1, func(row *row, r *run) {
		row.add("Run", runCell(r))
		if b.uneven {
			row.add("On "+clip.Count(len(b.common), "common task"), unless(r.common.apart, barCell(r.common)))
			row.add("On its own tasks", rateCell(r))
		} else {
			row.add("Resolved", barCell(r))
		}
		counts := number(fmt.Sprintf("%d/%d", r.resolved, len(r.finished)), float64(r.resolved))
		row.add("Count", unless(r.unranked, counts.with(when(len(r.finished) > len(r.scores), clip.Count(len(r.scores), "task")))))
		row.add("Errors", unless(len(r.done) == 0, trouble(r.statuses[bench.Error])))
		row.add("Skipped", unless(r.statuses[bench.Skipped] == 0, trouble(r.statuses[bench.Skipped])))
		row.add("Not run", unless(r.statuses[""] == 0, trouble(r.statuses[""])))
		row.add("Cost/resolved", costPerResolved(r.common))
		row.add("Tokens/resolved", tokensPerResolved(r.common))
		row.add("Time/resolved", unless(r.control, timePerResolved(r.common)))
	})
}

// matrix sets models against scaffolds. A scaffold that one model ran with
// several settings has a column for each. A single column would repeat the leaderboard.
func (b *board) matrix() *table {
	runs := filter(onCommonTasks(b.runs), func(r *run) bool { return r.model() != "" })
	variants := lo.GroupBy(runs, func(r *run) string { return join(", ", r.job.Scaffold, r.detail) })
	if len(variants) < 2 {
		return nil
	}
	note := join(" ", "The resolve rate of each model with each scaffold.", b.basis())
	return fill(table{ID: "matrix", Title: "Model × scaffold", Note: note}, lo.Uniq(mapped(runs, (*run).model)), 1, func(row *row, model string) {
		row.add("Model", words(model))
		for _, name := range sortedKeys(variants) {
			c := cell{Text: "not run"}
			if own, found := lo.Find(variants[name], func(r *run) bool { return r.model() == model }); found {
				c = heatCell(own)
				c.Label = join(", ", own.label, mix.Name(own.answeredBy))
			}
			row.add(name, c)
		}
	})
}

func (b *board) passAtK() *table {
	runs := onCommonTasks(b.runs)
	ks := append(mapped(runs, func(r *run) int { return max(r.repeats(), 1) }), 1, 2, 5, 10, 100)
	slices.Sort(ks)
	note := join(" ", "The chance that at least one of k attempts resolves a task.", b.basis())
	// Pass@1 counts among the columns that name a row, since alone it repeats the leaderboard.
	return fill(table{ID: "pass", Title: "pass@k", Note: note}, runs, 2, func(row *row, r *run) {
		row.add("Run", runCell(r))
		for _, k := range lo.Uniq(ks) {
			c := nothing
			if r.repeats() >= k {
				c = quotient(stats.PassAt(k, sortedValues(r.scores)), 1, percent).with(when(r.apart, "on its own tasks"))
				c.Flagged = r.flagged * count(k == 1)
			}
			row.add(fmt.Sprint("pass@", k), c)
		}
	})
}

// groupNames returns the groups of the runs' tasks, or nothing if there is only one.
func groupNames(runs []*run) []string {
	if names := sortedKeys(countNames(allAttempts(runs...), (*attempt).groupName)); len(names) > 1 {
		return names
	}
	return nil
}

func (r *run) inGroup(name string) *run {
	return r.only(func(a *attempt) bool { return a.groupName() == name })
}

// groups sets runs against groups of tasks, on the common tasks.
func (b *board) groups() *table {
	names := groupNames(onCommonTasks(b.runs))
	return fill(table{ID: "groups", Title: "By group", Note: b.basis()}, b.runs, 1, func(row *row, r *run) {
		row.add("Run", runCell(r.common))
		for _, name := range names {
			// A group that the run never had reads "not run", unlike one that narrowing took.
			if part := r.common.inGroup(name); len(part.attempts) > 0 || len(r.inGroup(name).attempts) == 0 {
				row.add(name, heatCell(part))
			} else {
				row.add(name, cell{Text: "no common task"})
			}
		}
	})
}

// groupDetails has a row for each run and group. The rows name the whole run, since
// a part of it may lack its label.
func (b *board) groupDetails() *table {
	var parts []*run
	names := groupNames(b.runs)
	for _, r := range b.runs {
		for _, name := range names {
			parts = append(parts, r.inGroup(name))
		}
	}
	parts = filter(parts, func(r *run) bool { return len(r.attempts) > 0 })
	metrics := b.metrics()
	t := table{ID: "group-details", Title: "Failures and measures by group", Note: when(b.uneven, "Each run's figures cover all the tasks that it finished.")}
	return fill(t, parts, 3, func(row *row, r *run) {
		row.add("Run", runCell(b.runs[r.number-1]))
		row.add("Group", words(r.attempts[0].groupName()))
		row.add("Resolved", rateCell(r))
		row.addOutcomes(r, metrics)
	})
}

func (b *board) outcomes() *table {
	metrics := b.metrics()
	const note = "Failed attempts by kind, and the mean of each metric over the attempts that report it."
	return fill(table{ID: "outcomes", Title: "Failures and measures", Note: note}, b.runs, 1, func(row *row, r *run) {
		row.add("Run", runCell(r))
		row.addOutcomes(r, metrics)
	})
}

// metrics returns the names of all the measures in b's results.
func (b *board) metrics() []string {
	return sortedKeys(mapped(allAttempts(b.runs...), func(a *attempt) map[string]float64 { return a.metrics })...)
}

// addOutcomes counts r's kinds of failure and averages its metrics.
func (row *row) addOutcomes(r *run, metrics []string) {
	row.add("Failures", words(breakdown(r.finished, func(a *attempt) string { return when(!a.resolved(), cmp.Or(a.kind, "other")) })))
	for _, name := range metrics {
		measured := filter(r.finished, func(a *attempt) bool {
			value, ok := a.metrics[name]
			return ok && !math.IsNaN(value) && !math.IsInf(value, 0)
		})
		n := len(measured)
		mean := quotient(lo.SumBy(measured, func(a *attempt) float64 { return a.metrics[name] }), n, figure)
		row.add(name, mean.with(when(0 < n && n < len(r.finished), fmt.Sprintf("%d of %d", n, len(r.finished)))))
	}
}
