package report

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

// A Side is one side of a comparison.
type Side struct {
	Results iter.Seq2[bench.Result, error]
	// Runs picks runs with terms between commas, all of which must hold. A term
	// is a model, a scaffold, a suite, a run's ID, or NAME=VALUE for a setting as
	// reports name it; an empty VALUE means unset. The term repeat=N keeps one
	// repeat, counted from 0. Without terms all runs are picked.
	Runs string
}

// A Comparison sets run B against run A on the tasks that both have tried.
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

// Compare sets the runs of b against those of a. Where a side has several, it
// makes the pairs that differ in the fewest settings: "oneshot" against
// "codeact" gives one comparison for each model.
func Compare(a, b Side) ([]Comparison, error) {
	as, err := a.pick()
	if err != nil {
		return nil, err
	}
	bs, err := b.pick()
	if err != nil {
		return nil, err
	}
	var pairs []*pair
	for _, x := range as {
		for _, y := range bs {
			if x.suite() == y.suite() {
				pairs = append(pairs, newPair(x, y))
			}
		}
	}
	if pairs = closest(adjust(pairs), a.Runs != b.Runs); len(pairs) == 0 {
		return nil, errors.New("report: the two sides have no task in common")
	}
	var comparisons []Comparison
	for _, p := range adjust(pairs) {
		comparisons = append(comparisons, p.comparison())
	}
	return comparisons, nil
}

// closest keeps the pairs that differ least. If the sides were picked by
// different terms, a run is set against itself only for want of anything else.
func closest(pairs []*pair, distinct bool) []*pair {
	distance := func(p *pair) int {
		if distinct && len(p.differ) == 0 && p.a.detail == p.b.detail {
			return 1 << 20
		}
		return len(p.differ)
	}
	least := 1 << 20
	for _, p := range pairs {
		least = min(least, distance(p))
	}
	return slices.DeleteFunc(pairs, func(p *pair) bool { return distance(p) > least })
}

func (s Side) pick() ([]*run, error) {
	if s.Results == nil {
		return nil, errors.New("report: a side of the comparison has no Results")
	}
	boards, err := collect(s.Results, nil)
	if err != nil {
		return nil, err
	}
	var picked []*run
	var all strings.Builder
	for _, b := range boards {
		for _, r := range b.runs {
			fmt.Fprintf(&all, "\n  %s  %s", r.id, plain(b.name+": "+r.String()))
			if r = r.match(s.Runs); r != nil && r.done > 0 {
				picked = append(picked, r)
			}
		}
	}
	if len(picked) == 0 {
		return nil, fmt.Errorf("report: no run with results matches %q; the runs are:%s", s.Runs, &all)
	}
	return picked, nil
}

// match returns as much of r as the terms pick, or nil.
func (r *run) match(terms string) *run {
	for term := range strings.SplitSeq(terms, ",") {
		term = strings.TrimSpace(term)
		name, value, named := strings.Cut(term, "=")
		switch {
		case slices.Contains([]string{"", r.id, r.job.Model, r.job.Scaffold, r.job.Suite}, term):
		case named && name == "repeat":
			r = r.only(func(a *attempt) bool { return strconv.Itoa(a.repeat) == value })
			r.detail = join(", ", r.detail, term)
		case !named || r.settings[name] != value:
			return nil
		}
	}
	return r
}

// only returns a copy of r with the attempts that keep accepts.
func (r *run) only(keep func(*attempt) bool) *run {
	part := *r
	part.attempts = slices.DeleteFunc(slices.Clone(r.attempts), func(a *attempt) bool { return !keep(a) })
	part.tally = newTally(part.attempts)
	return &part
}

func (p *pair) comparison() Comparison {
	shared := func(x *attempt) bool { return p.a.scores[x.task].Tried > 0 && p.b.scores[x.task].Tried > 0 }
	a, b := p.a.only(shared), p.b.only(shared)
	c := Comparison{
		Suite: a.suite(), A: p.a.String(), B: p.b.String(), Changes: append([]string{}, p.changes()...),
		Tasks: p.tasks, Won: append([]string{}, p.won...), Lost: append([]string{}, p.lost...),
		RateA: a.rate.Value, RateB: b.rate.Value, Low: p.gain.Low, High: p.gain.High,
		Test: p.test(), P: p.p, Adjusted: p.adjusted, Warnings: p.warnings(a, b),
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
		warn := func(when bool, format string, args ...any) {
			if when {
				warnings = append(warnings, side.name+" "+fmt.Sprintf(format, args...))
			}
		}
		r, alone := side.whole, len(side.whole.scores)-p.tasks
		warn(r.label() != "", "is not a live model's run: it is labelled %s", r.label())
		warn(side.share.errors > 0, "has %s, counted as unresolved", plural(side.share.errors, "error"))
		warn(r.pending > 0, "has %s still to run", plural(r.pending, "job"))
		warn(alone > 0, "alone has tried %s, left out here", plural(alone, "task"))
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
		{"Errors", func(t *tally) cell { return whole(t.errors) }},
		{"Claimed", func(t *tally) cell { return share(t.claimed, t.done) }},
		{"Claimed and wrong", func(t *tally) cell { return share(t.falseClaims, t.claimed) }},
		{"Malformed replies", func(t *tally) cell { return share(t.unusable, t.steps) }},
		{"Tests seen", seenCell},
		{"Cost per resolved task", func(t *tally) cell { return costCell(t, t.resolved) }},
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
	line("%s, %s", c.Suite, plural(c.Tasks, "shared task"))
	line("A: %s", c.A)
	line("B: %s", c.B)
	for _, change := range c.Changes {
		line("Differs in %s", change)
	}
	out.WriteString("\n" + measures.text() + "\n")
	line("B − A: %s points (95%% interval %s to %s)", points(c.RateB-c.RateA), points(c.Low), points(c.High))
	line("%s", join(": ", "B won "+plural(len(c.Won), "task"), some(c.Won, 8)))
	line("%s", join(": ", "B lost "+plural(len(c.Lost), "task"), some(c.Lost, 8)))
	if c.Adjusted == c.P {
		line("p = %s (%s): %s", pValue(c.P), c.Test, finding)
	} else {
		line("p = %s (%s), adjusted %s: %s", pValue(c.P), c.Test, pValue(c.Adjusted), finding)
	}
	for _, warning := range c.Warnings {
		line("Warning: %s.", warning)
	}
	return strings.ReplaceAll(out.String(), "p = <", "p < ")
}
