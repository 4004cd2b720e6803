package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/internal/stats"
)

// tables returns the sections of b that have something to say.
func (b *board) tables() []*table {
	return slices.DeleteFunc([]*table{
		b.leaderboard(), b.matrix(), b.comparisons(), b.passAtK(), b.groups(), b.groupDetails(), b.outcomes(),
		b.claims(), b.conduct(), b.bill(), b.providers(), b.errors(), b.flags(), b.setup(), b.sharedSetup(),
	}, func(t *table) bool { return t == nil })
}

// matrix sets models against scaffolds. A scaffold that one model ran with
// several settings has a column for each.
func (b *board) matrix() *table {
	runs := slices.DeleteFunc(slices.Clone(b.narrow(b.runs)), func(r *run) bool { return r.job.Model == "" })
	if len(runs) < 2 {
		return nil
	}
	variant := func(r *run) string { return join(", ", r.job.Scaffold, r.detail) }
	columns := []column[[]*run]{{"Model", func(runs []*run) cell { return words(runs[0].job.Model) }}}
	for name := range sorted(groupBy(runs, variant)) {
		columns = append(columns, column[[]*run]{name, func(runs []*run) cell {
			i := slices.IndexFunc(runs, func(r *run) bool { return variant(r) == name })
			if i < 0 {
				return cell{Text: "not run"}
			}
			c := heatCell(&runs[i].tally, runs[i].apart)
			c.Label = runs[i].label()
			return c
		}})
	}
	var models [][]*run
	for _, runs := range groupBy(runs, func(r *run) string { return r.job.Model }) {
		models = append(models, runs)
	}
	slices.SortFunc(models, func(a, b []*run) int { return a[0].number - b[0].number })
	return fill(table{ID: "matrix", Title: "Model × scaffold", Note: join(" ", "Along a row the scaffold changes, and down a column the model.", b.basis())},
		models, 1, columns...)
}

func (b *board) passAtK() *table {
	ks := []int{1, 2, 5, 10, 100}
	runs := b.narrow(b.runs)
	for _, r := range runs {
		ks = append(ks, max(r.repeats(), 1))
	}
	columns := []column[*run]{runColumn}
	for _, k := range slices.Compact(slices.Sorted(slices.Values(ks))) {
		columns = append(columns, column[*run]{fmt.Sprint("pass@", k), func(r *run) cell {
			if r.repeats() < k {
				return nothing
			}
			p := stats.PassAt(k, r.tasks())
			c := number(percent(p), p)
			c.Aside, c.Flagged = when(r.apart, "on its own tasks"), r.flagged*count(k == 1)
			return c
		}})
	}
	return fill(table{ID: "pass", Title: "pass@k", Note: join(" ", "The chance that at least one of k attempts resolves a task.", b.basis())},
		runs, 2, columns...)
}

// A part is what one run did on one group of tasks.
type part struct {
	run   *run
	group string
	tally
}

func (a *attempt) groupName() string { return cmp.Or(a.group, "(none)") }

// split divides the runs by group. It returns nil if there is only one.
func split(runs []*run) []*part {
	var parts []*part
	for _, r := range runs {
		for group, attempts := range sorted(groupBy(r.attempts, (*attempt).groupName)) {
			parts = append(parts, &part{r, group, newTally(attempts)})
		}
	}
	if !slices.ContainsFunc(parts, func(p *part) bool { return p.group != parts[0].group }) {
		return nil
	}
	return parts
}

func (b *board) groups() *table {
	runs, columns := b.narrow(b.runs), []column[*run]{runColumn}
	for group, parts := range sorted(groupBy(split(runs), func(p *part) string { return p.group })) {
		columns = append(columns, column[*run]{group, func(r *run) cell {
			if i := slices.IndexFunc(parts, func(p *part) bool { return p.run == r }); i >= 0 {
				return heatCell(&parts[i].tally, r.apart)
			}
			if slices.ContainsFunc(b.runs[r.number-1].attempts, func(a *attempt) bool { return a.groupName() == group }) {
				return cell{Text: "no common task"}
			}
			return cell{Text: "not run"}
		}})
	}
	return fill(table{ID: "groups", Title: "By group", Note: b.basis()}, runs, 1, columns...)
}

func (b *board) groupDetails() *table {
	columns := []column[*part]{
		{"Run", func(p *part) cell { return runCell(p.run) }},
		{"Group", func(p *part) cell { return words(p.group) }},
		{"Resolved", func(p *part) cell { return rateCell(&p.tally) }},
	}
	return fill(table{ID: "group-details", Title: "Failures and measures by group", Note: when(b.uneven, "Each run on its own tasks.")}, split(b.runs), 3,
		append(columns, outcomeColumns(b, func(p *part) *tally { return &p.tally })...)...)
}

func (b *board) outcomes() *table {
	return fill(table{ID: "outcomes", Title: "Failures and measures",
		Note: "Failed attempts by kind, and each measure's mean over the attempts that have it."},
		b.runs, 1, append([]column[*run]{runColumn}, outcomeColumns(b, func(r *run) *tally { return &r.tally })...)...)
}

// outcomeColumns count the kinds of failure and average the metrics.
func outcomeColumns[T any](b *board, of func(T) *tally) []column[T] {
	columns := []column[T]{{"Failures", func(item T) cell { return words(breakdown(of(item).kinds)) }}}
	for _, name := range keys(b.runs, func(r *run) map[string]mean { return r.metrics }) {
		columns = append(columns, column[T]{name, func(item T) cell {
			t := of(item)
			m, ok := t.metrics[name]
			if !ok {
				return nothing
			}
			c := number(figure(m.sum/float64(m.n)), m.sum/float64(m.n))
			if m.n < t.finished {
				c.Aside = fmt.Sprintf("%d of %d", m.n, t.finished)
			}
			return c
		}})
	}
	return columns
}
