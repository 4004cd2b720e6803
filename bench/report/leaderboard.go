package report

import "fmt"

func (b *board) leaderboard() *table {
	note := "Resolve rate on finished tasks, with its 95% Wilson interval. Errors, skipped tasks and jobs that have not run count for no run and against none."
	narrowed := b.narrow(b.runs)
	compared := func(r *run) *tally { return &narrowed[r.number-1].tally }
	columns := []column[*run]{runColumn, {"Resolved", barCell}}
	if b.uneven {
		note += " The order is head to head, on the tasks that both runs finished. Cost, tokens and time are for the common tasks where a run has them all."
		columns = []column[*run]{runColumn,
			{"On " + plural(len(b.tasks), "common task"), func(r *run) cell {
				r = narrowed[r.number-1]
				return unless(r.apart, barCell(r))
			}},
			{"On its own tasks", func(r *run) cell { return rateCell(&r.tally) }}}
	}
	return fill(table{ID: "leaderboard", Title: "Leaderboard", Note: note}, b.runs, 1, append(columns,
		column[*run]{"Count", func(r *run) cell {
			c := number(fmt.Sprintf("%d/%d", r.resolved, r.finished), float64(r.resolved))
			c.Aside = when(r.finished > len(r.scores), plural(len(r.scores), "task"))
			return c
		}},
		column[*run]{"Errors", func(r *run) cell { return unless(r.done == 0, trouble(r.errors)) }},
		column[*run]{"Skipped", func(r *run) cell { return unless(r.skipped == 0, trouble(r.skipped)) }},
		column[*run]{"Not run", func(r *run) cell { return unless(r.pending == 0, trouble(r.pending)) }},
		column[*run]{"Cost/resolved", func(r *run) cell { return costCell(compared(r).usage, compared(r).resolved) }},
		column[*run]{"Tokens/resolved", func(r *run) cell { return tokensPerResolved(compared(r)) }},
		column[*run]{"Time/resolved", func(r *run) cell { return unless(r.control(), timePerResolved(compared(r))) }},
	)...)
}

func barCell(r *run) cell {
	c := rateCell(&r.tally)
	if r.finished > 0 {
		c.Bar = &r.rate
	}
	return c
}
