package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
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

// String describes c for a terminal, with each run's costs and claims.
func (c Comparison) String() string { return c.text }

// comparison completes p's Comparison. It takes the warnings that are not about p's
// own runs.
func (p *pair) comparison(others []string) Comparison {
	a, b := p.shared(p.a), p.shared(p.b)
	c := p.Comparison
	c.Suite, c.A, c.B = a.suite(), p.a.String(), p.b.String()
	c.RateA, c.RateB = a.rate.Value, b.rate.Value
	c.Changes = mapped(p.differ, func(name string) string {
		value := func(r *run) string { return cmp.Or(r.shown(name, []*run{a, b}, 80), "unset") }
		return fmt.Sprintf("%s: %s → %s", name, value(a), value(b))
	})
	x, y := a.executors(), b.executors()
	c.Warnings = nonEmpty(slices.Concat([]string{p.confounded()}, p.warnings("A", p.a, a), p.warnings("B", p.b, b), []string{
		when(x != y && x != "" && y != "", fmt.Sprintf("A ran under %s and B under %s", x, y)),
		when(a.commits() != b.commits(), fmt.Sprintf("A ran at commit %s and B at %s", a.commits(), b.commits())),
	}, others)...)
	c.text = c.describe(p.finding(), sideBySide(a, b))
	return c
}

// warnings takes one of p's runs, and its part on the shared tasks. A warning that
// does not apply is empty.
func (p *pair) warnings(name string, r, shared *run) []string {
	gaps, repeats := p.gaps(r), unfinished(shared.statuses)
	flags := breakdown(slices.Concat(mapped(shared.finished, (*attempt).flags)...), func(flag string) string { return clip.Line(flag, 60) })
	return []string{
		when(r.label != "", fmt.Sprintf("%s is not a live model's run: it is labelled %s", name, r.label)),
		when(gaps != "", fmt.Sprintf("%s did not finish every task (%s), and those count for neither run", name, gaps)),
		when(repeats != "", fmt.Sprintf("%s did not finish every repeat of the shared tasks (%s), and is scored on the rest", name, repeats)),
		when(shared.flagged > 0, fmt.Sprintf("%s has %s: %s", name, plural(shared.flagged, "flagged verdict"), flags)),
	}
}

// measures returns the figures that a comparison gives for each side.
func (r *run) measures() (m row) {
	claimed, wrong := r.claims()
	m.add("Resolved", rateCell(r))
	m.add("Claimed", share(claimed, len(r.finished)))
	m.add("Claimed and wrong", share(len(wrong), claimed))
	m.add("Malformed replies", malformedCell(r))
	m.add("Tests seen", seenCell(r))
	m.add("Cost per resolved task", costPerResolved(r))
	m.add("Tokens per resolved task", tokensPerResolved(r))
	m.add("Time per resolved task", timePerResolved(r))
	m.add("Stop reasons", cell{Text: r.stopReasons()})
	return m
}

func sideBySide(a, b *run) *table {
	t := &table{Head: []cell{words(""), {Text: labelled("A", a.label)}, {Text: labelled("B", b.label)}}}
	inB := b.measures()
	for i, inA := range a.measures() {
		t.Rows = append(t.Rows, []cell{words(inA.Column), inA, inB[i]})
	}
	return t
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
