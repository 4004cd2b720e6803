package report

import (
	"cmp"
	"fmt"
	"slices"
)

// headline sets the first run against the second, or says why it cannot.
func (b *board) headline() string {
	runs := b.tried() // those without a score come last
	name := func(r *run) string { return runCell(r).String() }
	switch {
	case len(runs) == 0:
		return ""
	case runs[0].finished == 0:
		return "No run has finished a task, so there is nothing to compare."
	case len(runs) == 1:
		return fmt.Sprintf("%s resolved %s of the %s that it finished. There is no second run to compare.",
			name(runs[0]), flaggedRate(runs[0]), plural(len(runs[0].scores), "task"))
	}
	p := newPair(runs[1], runs[0])
	why := p.why(fmt.Sprint("#", p.a.number), fmt.Sprint("#", p.b.number))
	if p.tasks == 0 {
		return fmt.Sprintf("%s and %s cannot be compared: there is no task that both finished (%s).", name(p.b), name(p.a), why)
	}
	pairs := b.pairs()
	p = pairs[slices.IndexFunc(pairs, func(q *pair) bool { return q.a == p.a && q.b == p.b })] // with its adjusted p-value
	return join(" ",
		fmt.Sprintf("%s resolved %s and %s resolved %s of the %s that both finished.",
			name(p.b), flaggedRate(p.shared(p.b)), name(p.a), flaggedRate(p.shared(p.a)), plural(p.tasks, "task")),
		p.verdict(),
		when(len(p.leftOut) > 0, fmt.Sprintf("Left out: %s (%s).", plural(len(p.leftOut), "task"), why)))
}

func flaggedRate(r *run) string {
	return percent(r.rate.Value) + when(r.flagged > 0, fmt.Sprintf(" (%d flagged)", r.flagged))
}

// verdict says in a sentence whether b's lead is real.
func (p *pair) verdict() string {
	if lead(p.b, p.a) == 0 {
		return "They are level."
	}
	return fmt.Sprintf("The difference of %s points %s (95%% interval %s to %s, %s).",
		points(p.gain.Value), cmp.Or(when(p.adjusted < alpha, "is more than chance"), "could be chance"),
		points(p.gain.Low), points(p.gain.High), when(p.adjusted != p.p, "adjusted ")+pStatement(p.adjusted))
}

func (b *board) comparisons() *table {
	pairs := b.pairs()
	return fill(table{ID: "pairs", Title: "Paired differences",
		Note: "B less A on the tasks that both finished, in points, with a 95% interval. p is from the exact McNemar test, or with repeats from its " +
			"extension, the sign-flip test over tasks. A finding needs p below 0.05 after Holm's adjustment for the number of pairs."},
		pairs, 2,
		column[*pair]{"B", func(p *pair) cell { return runCell(p.b) }},
		column[*pair]{"A", func(p *pair) cell { return runCell(p.a) }},
		column[*pair]{"Differ in", func(p *pair) cell {
			return cell{Text: cmp.Or(some(p.differ, 4), "nothing"), Aside: p.confounded(), Alert: p.confounded() != "", Left: true}
		}},
		column[*pair]{"B − A", func(p *pair) cell {
			c := number(points(p.gain.Value), p.gain.Value)
			c.Aside = points(p.gain.Low) + " to " + points(p.gain.High)
			return c
		}},
		column[*pair]{"Won–lost", func(p *pair) cell {
			c := number(fmt.Sprintf("%d–%d", len(p.won), len(p.lost)), float64(len(p.won)-len(p.lost)))
			c.Aside = fmt.Sprint("of ", p.tasks)
			return c
		}},
		column[*pair]{"Left out", func(p *pair) cell {
			c := trouble(len(p.leftOut))
			c.Aside = p.why("A", "B")
			return unless(len(p.leftOut) == 0, c)
		}},
		column[*pair]{"p", func(p *pair) cell { return number(pValue(p.p), p.p) }},
		column[*pair]{"Adjusted", func(p *pair) cell { return unless(len(pairs) == 1, number(pValue(p.adjusted), p.adjusted)) }},
		column[*pair]{"Finding", func(p *pair) cell {
			c := words(p.finding())
			if p.adjusted < alpha {
				c.Heat = "0.5"
			}
			return c
		}},
	)
}
