package report

import (
	"cmp"
	"fmt"
	"slices"
)

// Headline sets the first run against the second, or says why it cannot.
func (b *board) Headline() string {
	runs := b.tried() // those without a score come last
	switch {
	case len(runs) == 0:
		return ""
	case len(runs[0].finished) == 0:
		return "No run has finished a task, so there is nothing to compare."
	case len(runs) == 1:
		return fmt.Sprintf("%s resolved %s of the %s that it finished. There is no second run to compare.",
			runs[0].numbered(), flaggedRate(runs[0]), plural(len(runs[0].scores), "task"))
	}
	p := newPair(runs[1], runs[0])
	why := p.why(fmt.Sprint("#", p.a.number), fmt.Sprint("#", p.b.number))
	if p.Tasks == 0 {
		return fmt.Sprintf("%s and %s cannot be compared: there is no task that both finished (%s).", p.b.numbered(), p.a.numbered(), why)
	}
	pairs := b.pairs()
	p = pairs[slices.IndexFunc(pairs, func(q *pair) bool { return q.a == p.a && q.b == p.b })] // with its adjusted p-value
	return join(" ",
		fmt.Sprintf("%s resolved %s and %s resolved %s of the %s that both finished.",
			p.b.numbered(), flaggedRate(p.shared(p.b)), p.a.numbered(), flaggedRate(p.shared(p.a)), plural(p.Tasks, "task")),
		p.verdict(),
		when(len(p.LeftOut) > 0, fmt.Sprintf("Left out: %s (%s).", plural(len(p.LeftOut), "task"), why)))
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
		points(p.gain), cmp.Or(when(p.Adjusted < alpha, "is more than chance"), "could be chance"),
		points(p.Low), points(p.High), when(p.Adjusted != p.P, "adjusted ")+pStatement(p.Adjusted))
}

func (b *board) comparisons() *table {
	const note = "B less A on the tasks that both finished, in points, with a 95% interval. p is from the exact McNemar test, or with repeats from its " +
		"extension, the sign-flip test over tasks. A finding needs p below 0.05 after Holm's adjustment for the number of pairs."
	return fill(table{ID: "pairs", Title: "Paired differences", Note: note}, b.pairs(), 2, func(row *row, p *pair) {
		won, lost := len(p.Won), len(p.Lost)
		row.add("B", runCell(p.b))
		row.add("A", runCell(p.a))
		row.add("Differ in", cell{Text: cmp.Or(some(p.differ, 4), "nothing"), Aside: p.confounded(), Alert: p.confounded() != "", Left: true})
		row.add("B − A", number(points(p.gain), p.gain).with(points(p.Low)+" to "+points(p.High)))
		row.add("Won–lost", number(fmt.Sprintf("%d–%d", won, lost), float64(won-lost)).with(fmt.Sprint("of ", p.Tasks)))
		row.add("Left out", unless(len(p.LeftOut) == 0, trouble(len(p.LeftOut)).with(p.why("A", "B"))))
		row.add("p", number(pValue(p.P), p.P))
		row.add("Adjusted", unless(len(b.pairs()) == 1, number(pValue(p.Adjusted), p.Adjusted)))
		row.add("Finding", cell{Text: p.finding(), Left: true, Heat: when(p.Adjusted < alpha, "0.5")})
	})
}
