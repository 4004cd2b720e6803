package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/stats"
)

// alpha is the chance of a false finding that a report accepts.
const alpha = 0.05

// A pair sets run b against run a on the tasks that both finished.
type pair struct {
	a, b        *run
	differ      []string
	tasks       int
	won, lost   []string // the tasks on which b did better, and worse
	leftOut     []string // those that either did not finish
	repeated    bool
	gain        stats.Estimate
	p, adjusted float64
}

func newPair(a, b *run) *pair {
	p := &pair{a: a, b: b, differ: differences(a, b)}
	var scores []stats.Pair
	for task, id := range sorted(taskIDs(a, b)) {
		s := stats.Pair{A: a.scores[task], B: b.scores[task]}
		if !p.shares(task) {
			p.leftOut = append(p.leftOut, id)
			continue
		}
		scores, p.repeated = append(scores, s), p.repeated || s.A.Tried+s.B.Tried > 2
		if s.Gain() > 0 {
			p.won = append(p.won, id)
		} else if s.Gain() < 0 {
			p.lost = append(p.lost, id)
		}
	}
	p.tasks, p.gain, p.p = len(scores), stats.Difference(scores), stats.SignFlip(scores)
	return p
}

func (p *pair) shares(task string) bool {
	return p.a.scores[task].Tried > 0 && p.b.scores[task].Tried > 0
}

// shared returns what r, which is one of p's runs, did on their shared tasks.
func (p *pair) shared(r *run) *run {
	return r.only(func(a *attempt) bool { return p.shares(a.task) })
}

// gaps counts the tasks that r, which is one of p's runs, did not finish, by the
// reason. A task with several attempts counts once.
func (p *pair) gaps(r *run) string {
	var errors, skipped, pending int
	attempts := groupBy(r.attempts, func(a *attempt) string { return a.task })
	for task := range taskIDs(p.a, p.b) {
		has := func(status bench.Status) bool {
			return slices.ContainsFunc(attempts[task], func(a *attempt) bool { return a.status == status })
		}
		switch {
		case r.scores[task].Tried > 0:
		case has(bench.Error):
			errors++
		case has(bench.Skipped):
			skipped++
		default:
			pending++
		}
	}
	return unfinished(errors, skipped, pending)
}

// why says for each run, under the name given, why tasks are left out.
func (p *pair) why(a, b string) string {
	inA, inB := p.gaps(p.a), p.gaps(p.b)
	return join("; ", when(inB != "", b+": "+inB), when(inA != "", a+": "+inA))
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

// findPairs returns the first two runs, and those that differ in model, scaffold or
// settings alone. A run with no such partner is set against the leader.
func (b *board) findPairs() []*pair {
	var pairs []*pair
	runs := b.contenders()
	for i, r := range runs {
		partnered := false
		for j, other := range runs {
			if firstTwo := i == 1 && j == 0; !firstTwo && factors(differences(r, other)) != 1 {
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
		value := func(r *run) string { return cmp.Or(r.shown(name, []*run{p.a, p.b}, 80), "unset") }
		changes = append(changes, fmt.Sprintf("%s: %s → %s", name, value(p.a), value(p.b)))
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
