package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/bench/report/internal/stats"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// alpha is the chance of a false finding that a report accepts.
const alpha = 0.05

// A pair sets run b against run a on the tasks that both have tried.
type pair struct {
	a, b        *run
	differ      []string
	tasks       int
	won, lost   []string // the tasks on which b did better, and worse
	repeated    bool
	gain        stats.Estimate
	p, adjusted float64
}

func newPair(a, b *run) *pair {
	p := &pair{a: a, b: b, differ: differences(a, b)}
	var scores []stats.Pair
	for task, score := range sorted(a.scores) {
		s := stats.Pair{A: score, B: b.scores[task]}
		if s.B.Tried == 0 {
			continue
		}
		scores, p.repeated = append(scores, s), p.repeated || s.A.Tried+s.B.Tried > 2
		if s.Gain() > 0 {
			p.won = append(p.won, task)
		} else if s.Gain() < 0 {
			p.lost = append(p.lost, task)
		}
	}
	p.tasks, p.gain, p.p = len(scores), stats.Difference(scores), stats.SignFlip(scores)
	return p
}

// adjust drops the pairs that share no task, and corrects the p-values of the
// others for their number.
func adjust(pairs []*pair) []*pair {
	pairs = slices.DeleteFunc(pairs, func(p *pair) bool { return p.tasks == 0 })
	ps := make([]float64, len(pairs))
	for i, p := range pairs {
		ps[i] = p.p
	}
	for i, adjusted := range stats.Holm(ps) {
		pairs[i].adjusted = adjusted
	}
	return pairs
}

// pairs returns the runs that differ in model, scaffold or settings alone. A run
// with no such partner is set against the leader.
func (b *board) pairs() []*pair {
	var pairs []*pair
	runs := b.contenders()
	for i, r := range runs {
		partnered := false
		for j, other := range runs {
			if factors(differences(r, other)) != 1 {
				continue
			}
			if partnered = true; j < i {
				pairs = append(pairs, newPair(r, other))
			}
		}
		if !partnered && i > 0 {
			pairs = append(pairs, newPair(r, runs[0]))
		}
	}
	slices.SortStableFunc(pairs, func(p, q *pair) int { return p.b.number - q.b.number })
	return adjust(pairs)
}

func (p *pair) test() string {
	if p.repeated {
		return "exact sign-flip test over tasks"
	}
	return "exact McNemar test"
}

func (p *pair) finding() string {
	switch {
	case p.adjusted >= alpha:
		return "could be chance"
	case p.gain.Value > 0:
		return "B is better"
	}
	return "A is better"
}

// changes lists the differing settings with both their values.
func (p *pair) changes() []string {
	var changes []string
	for _, name := range p.differ {
		changes = append(changes, fmt.Sprintf("%s: %s → %s", name, clip.Line(p.a.setting(name), 80), clip.Line(p.b.setting(name), 80)))
	}
	return changes
}

// confounded says why the difference cannot be put down to one change, if so.
func (p *pair) confounded() string {
	switch {
	case len(p.differ) == 0:
		return "no setting differs, so any difference is chance or something unrecorded"
	case slices.Contains(p.differ, keyModel) && slices.Contains(p.differ, keyScaffold):
		return "both model and scaffold differ, so the difference belongs to neither"
	case slices.Contains(p.differ, keyDataHash):
		return "the data differ, so one id may stand for different tasks"
	case len(p.differ) > 1:
		return "several settings differ, so the difference belongs to none of them alone"
	}
	return ""
}

func (b *board) comparisons() *table {
	pairs := b.pairs()
	return fill(table{ID: "pairs", Title: "Paired differences",
		Note: "B less A on their shared tasks, in points, with a 95% interval. p is from the exact McNemar test, or with repeats from its " +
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
