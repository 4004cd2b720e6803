package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Comparison sets run B against run A on the tasks that both finished.
// An error, a skipped task and a job that has not run count for neither.
type Comparison struct {
	Suite string `json:"suite"`
	// A and B name the runs, with a label if they are not a live model's.
	A string `json:"a"`
	B string `json:"b"`
	// Changes lists the settings that differ, with both values.
	Changes []string `json:"changes"`
	// Tasks counts the shared tasks. Won and Lost are those on which B did
	// better and worse.
	Tasks int      `json:"tasks"`
	Won   []string `json:"won"`
	Lost  []string `json:"lost"`
	// LeftOut holds the tasks that A or B did not finish.
	LeftOut []string `json:"left_out"`
	// RateA and RateB are the resolve rates on the shared tasks, from 0 to 1.
	// Low and High bound RateB - RateA with 95% confidence.
	RateA float64 `json:"rate_a"`
	RateB float64 `json:"rate_b"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// P is the two-sided p-value of the exact test that Test names. Adjusted is
	// P after Holm's correction for the comparisons that were made with this one.
	Test     string  `json:"test"`
	P        float64 `json:"p"`
	Adjusted float64 `json:"p_adjusted"`
	// Warnings say why the difference may not mean what it seems to.
	Warnings []string `json:"warnings,omitempty"`

	text string
}

// String describes c for a terminal, with each run's costs and conduct.
func (c Comparison) String() string { return c.text }

// comparison takes the warnings that are not about p's own runs.
func (p *pair) comparison(others []string) Comparison {
	a, b := p.shared(p.a), p.shared(p.b)
	c := Comparison{
		Suite: a.suite(), A: p.a.String(), B: p.b.String(), Changes: append([]string{}, p.changes()...),
		Tasks: p.tasks, Won: append([]string{}, p.won...), Lost: append([]string{}, p.lost...), LeftOut: append([]string{}, p.leftOut...),
		RateA: a.rate.Value, RateB: b.rate.Value, Low: p.gain.Low, High: p.gain.High,
		Test: p.test(), P: p.p, Adjusted: p.adjusted, Warnings: append(p.warnings(a, b), others...),
	}
	c.text = c.describe(p.finding(), sideBySide(a, b))
	return c
}

// warnings takes the parts of p's runs that lie on their shared tasks.
func (p *pair) warnings(a, b *run) []string {
	warnings := []string{p.confounded()}
	for _, side := range []struct {
		name         string
		whole, share *run
	}{{"A", p.a, a}, {"B", p.b, b}} {
		warn := func(applies bool, format string, args ...any) {
			if applies {
				warnings = append(warnings, side.name+" "+fmt.Sprintf(format, args...))
			}
		}
		r, gaps, repeats := side.whole, p.gaps(side.whole), side.share.unfinished()
		warn(r.label() != "", "is not a live model's run: it is labelled %s", r.label())
		warn(gaps != "", "did not finish every task (%s), and those count for neither run", gaps)
		warn(repeats != "", "did not finish every repeat of the shared tasks (%s), and is scored on the rest", repeats)
		warn(side.share.flagged > 0, "has %s: %s", plural(side.share.flagged, "flagged verdict"), breakdown(side.share.doubts))
	}
	if x, y := a.executorNames(), b.executorNames(); x != y && x != "" && y != "" {
		warnings = append(warnings, fmt.Sprintf("A ran under %s and B under %s", x, y))
	}
	if a.commits() != b.commits() {
		warnings = append(warnings, fmt.Sprintf("A ran at commit %s and B at %s", cmp.Or(a.commits(), "unknown"), cmp.Or(b.commits(), "unknown")))
	}
	return slices.DeleteFunc(warnings, func(w string) bool { return w == "" })
}

func sideBySide(a, b *run) *table {
	type measure = column[*tally]
	measures := []measure{
		{"Resolved", rateCell},
		{"Claimed", func(t *tally) cell { return share(t.claimed, t.finished) }},
		{"Claimed and wrong", func(t *tally) cell { return share(t.falseClaims, t.claimed) }},
		{"Malformed replies", func(t *tally) cell { return share(t.unusable, t.steps) }},
		{"Tests seen", seenCell},
		{"Cost per resolved task", func(t *tally) cell { return costCell(t.usage, t.resolved) }},
		{"Tokens per resolved task", tokensPerResolved},
		{"Time per resolved task", timePerResolved},
		{"Stop reasons", func(t *tally) cell { return cell{Text: breakdown(t.stops)} }},
	}
	return fill(table{}, measures, 1,
		column[measure]{"", func(m measure) cell { return words(m.head) }},
		column[measure]{labelled("A", a.label()), func(m measure) cell { return m.cell(&a.tally) }},
		column[measure]{labelled("B", b.label()), func(m measure) cell { return m.cell(&b.tally) }})
}

func (c Comparison) describe(finding string, measures *table) string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(plain(fmt.Sprintf(format, args...)) + "\n") }
	line("%s, %s that both finished", c.Suite, plural(c.Tasks, "task"))
	line("A: %s", c.A)
	line("B: %s", c.B)
	for _, change := range c.Changes {
		line("Differs in %s", change)
	}
	out.WriteString("\n" + measures.text() + "\n")
	line("B − A: %s points (95%% interval %s to %s)", points(c.RateB-c.RateA), points(c.Low), points(c.High))
	line("%s", join(": ", "B won "+plural(len(c.Won), "task"), some(c.Won, 8)))
	line("%s", join(": ", "B lost "+plural(len(c.Lost), "task"), some(c.Lost, 8)))
	if len(c.LeftOut) > 0 {
		line("Left out %s: %s", plural(len(c.LeftOut), "task"), some(c.LeftOut, 8))
	}
	line("%s (%s)%s: %s", pStatement(c.P), c.Test, when(c.Adjusted != c.P, ", adjusted "+pValue(c.Adjusted)), finding)
	for _, warning := range c.Warnings {
		line("Warning: %s.", warning)
	}
	return out.String()
}
