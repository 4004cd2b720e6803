package report

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/mix"
)

// A Side is one side of a comparison.
type Side struct {
	Results iter.Seq2[bench.Result, error]
	// Runs picks runs with conditions between commas, all of which must hold. Each
	// is a model, a scaffold, a suite, a run's ID, or NAME=VALUE for a setting as
	// reports name it; an empty VALUE means unset. repeat=N keeps one repeat,
	// counted from 0. Without conditions all runs are picked.
	Runs string
}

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
	identifyTasks(slices.Concat(as, bs)) // the sides may come from two stores
	var pairs []*pair
	for _, x := range as {
		for _, y := range bs {
			if x.suite() == y.suite() {
				pairs = append(pairs, newPair(x, y))
			}
		}
	}
	if len(pairs) == 0 {
		return nil, errors.New("report: the two sides have no task in common")
	}
	// The closest pairs are chosen first, or an outage would put another in the place of one.
	pairs = closest(pairs, a.Runs != b.Runs)
	missing := mapped(filter(pairs, func(p *pair) bool { return p.Tasks == 0 }), func(p *pair) string {
		return plain(fmt.Sprintf("%s and %s finished no task in common (%s)", p.a, p.b, p.why(p.a.name(), p.b.name())))
	})
	if len(missing) == len(pairs) {
		return nil, fmt.Errorf("report: %s", strings.Join(missing, "\n"))
	}
	return mapped(adjust(pairs), func(p *pair) Comparison { return p.comparison(missing) }), nil
}

// closest keeps the pairs that differ least. If the sides were picked by
// different conditions, a run is set against itself only for want of anything else.
func closest(pairs []*pair, apart bool) []*pair {
	distance := func(p *pair) int {
		if apart && len(p.differ) == 0 && p.a.detail == p.b.detail {
			return math.MaxInt
		}
		return len(p.differ)
	}
	least := slices.Min(mapped(pairs, distance))
	return filter(pairs, func(p *pair) bool { return distance(p) == least })
}

// pick returns the side's runs. An outdated result is in none of them.
func (s Side) pick() ([]*run, error) {
	if s.Results == nil {
		return nil, errors.New("report: a side of the comparison has no Results")
	}
	boards, err := collect(s.Results, nil)
	if err != nil {
		return nil, err
	}
	var all []*run
	for _, b := range filter(boards, func(b *board) bool { return !strings.HasSuffix(b.Name, outdated) }) {
		all = append(all, b.runs...)
	}
	picked := filter(mapped(all, s.match), func(r *run) bool { return r != nil && len(r.done) > 0 })
	if len(picked) == 0 {
		list := mapped(all, func(r *run) string { return fmt.Sprintf("\n  %s  %s", r.id, plain(r.suite()+": "+r.String())) })
		return nil, fmt.Errorf("report: no run with results matches %q; the runs are:%s", s.Runs, strings.Join(list, ""))
	}
	return picked, nil
}

// match returns as much of r as the side picks, or nil.
func (s Side) match(r *run) *run {
	for condition := range strings.SplitSeq(s.Runs, ",") {
		condition = strings.TrimSpace(condition)
		name, value, named := strings.Cut(condition, "=")
		switch {
		case slices.Contains([]string{"", r.id, r.job.Model, r.job.Scaffold, r.job.Suite}, condition):
		case named && name == keyPrompt && value == cmp.Or(r.job.Settings.PromptName, when(r.job.Settings.Prompt == "", "default"), r.setting(name)):
		case named && name == "repeat":
			r = r.only(func(a *attempt) bool { return strconv.Itoa(a.Repeat) == value })
			r.detail = join(", ", r.detail, condition)
		case !named || r.setting(name) != value:
			return nil
		}
	}
	return r
}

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
	nameA, nameB := p.names()
	x, y := a.executors(), b.executors()
	c.Warnings = nonEmpty(slices.Concat([]string{p.confounded()}, p.warnings(nameA, p.a, a), p.warnings(nameB, p.b, b), []string{
		when(x != y && x != "" && y != "", fmt.Sprintf("%s ran with the executor %s and %s with %s", nameA, x, nameB, y)),
		when(a.commits() != b.commits(), fmt.Sprintf("%s ran at commit %s and %s at %s", nameA, a.commits(), nameB, b.commits())),
	}, others)...)
	hits := hitRates(a, b)
	c.text = c.describe(p, sideBySide(a, b, hits), mapped(hits, func(h hitRate) string { return h.test(a, b, nameB) }))
	return c
}

// warnings takes one of p's runs, and its part on the shared tasks. A warning that
// does not apply is empty.
func (p *pair) warnings(name string, r, shared *run) []string {
	gaps, repeats, shares := p.gaps(r), unfinished(shared.statuses), mix.Words(r.answeredBy)
	flags := breakdown(slices.Concat(mapped(shared.finished, (*attempt).flags)...), func(flag string) string { return clip.Line(flag, 60) })
	return []string{
		when(r.label != "", fmt.Sprintf("%s is labelled %s, so its score does not measure a live model", name, r.label)),
		when(shares != "", fmt.Sprintf("%s is a mix of models: its calls were answered by %s", name, shares)),
		when(gaps != "", fmt.Sprintf("%s did not finish every task (%s), so those tasks are left out for both runs", name, gaps)),
		when(repeats != "", fmt.Sprintf("%s did not finish every repeat of the shared tasks (%s), and is scored on the rest", name, repeats)),
		when(len(shared.judged()) > 0, fmt.Sprintf("%s has %s from a judging model, not from a test", name, clip.Count(len(shared.judged()), "verdict"))),
		when(shared.flagged > 0, fmt.Sprintf("%s has %s: %s", name, clip.Count(shared.flagged, "flagged verdict"), flags)),
	}
}

// measures returns the figures that a comparison gives for each side.
func (r *run) measures(hits []hitRate) (m row) {
	claimed, wrong := r.claims()
	m.add("Resolved", rateCell(r))
	for _, h := range hits {
		m.add(h.String(), h.cell(r))
	}
	m.add("Claimed", share(claimed, len(r.finished)))
	m.add("Claimed and wrong", share(len(wrong), claimed))
	m.add("Malformed replies", malformedCell(r))
	output := lo.SumBy(r.finished, func(a *attempt) int { return a.usage.Output })
	m.add("Output tokens per attempt", quotient(float64(output), len(r.finished), figure))
	m.add("Tests seen", seenCell(r))
	m.add("Cost per resolved task", costPerResolved(r))
	m.add("Tokens per resolved task", tokensPerResolved(r))
	m.add("Time per resolved task", timePerResolved(r))
	m.add("Stop reasons", cell{Text: r.stopReasons()})
	return m
}

// sideBySide has a row for each measure and a column for each run.
func sideBySide(a, b *run, hits []hitRate) *table {
	t := &table{Head: []cell{words(""), {Text: labelled("A", a.label)}, {Text: labelled("B", b.label)}}}
	inB := b.measures(hits)
	for i, inA := range a.measures(hits) {
		t.Rows = append(t.Rows, []cell{words(inA.Column), inA, inB[i]})
	}
	return t
}

func (c Comparison) describe(p *pair, measures *table, tests []string) string {
	a, b := p.names()
	headline := []string{p.rates(labelled(a, p.a.label), labelled(b, p.b.label)), p.verdict(), p.costs()}
	head := slices.Concat([]string{
		fmt.Sprintf("%s, %s that both finished", c.Suite, clip.Count(c.Tasks, "task")),
		"A: " + c.A,
		"B: " + c.B,
	}, mapped(c.Changes, func(change string) string { return "Differs in " + change }))
	foot := slices.Concat([]string{
		fmt.Sprintf("%s minus %s: %s points (95%% interval %s to %s)", b, a, points(c.RateB-c.RateA), points(c.Low), points(c.High)),
		join(": ", b+" won "+clip.Count(len(c.Won), "task"), clip.List(c.Won, 8)),
		join(": ", b+" lost "+clip.Count(len(c.Lost), "task"), clip.List(c.Lost, 8)),
		when(len(c.LeftOut) > 0, fmt.Sprintf("Left out %s: %s", clip.Count(len(c.LeftOut), "task"), clip.List(c.LeftOut, 8))),
		fmt.Sprintf("%s (%s)%s: %s", pStatement(c.P), c.Test, when(c.Adjusted != c.P, ", adjusted "+pValue(c.Adjusted)), p.finding()),
	}, tests, mapped(c.Warnings, func(warning string) string { return "Warning: " + warning + "." }))
	lines := func(texts []string) string { return join("\n", mapped(texts, plain)...) + "\n" }
	return join("\n", lines(head), lines(headline), measures.text(), lines(foot))
}
