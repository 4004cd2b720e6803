package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/agentsmith/agentsmith/internal/stats"
)

// rank sorts runs, best first, and numbers them. Rates on different tasks do not
// compare: an outage that takes the easy tasks lowers a run's own rate. So runs
// meet head to head, which gives the order of their rates if they all finished
// the same tasks.
func rank(runs []*run) {
	wins := map[*run]int{} // less losses
	for i, a := range runs {
		for _, b := range runs[:i] {
			if a.class() == b.class() {
				ahead := lead(a, b)
				wins[a], wins[b] = wins[a]+ahead, wins[b]-ahead
			}
		}
	}
	slices.SortFunc(runs, func(a, b *run) int {
		return cmp.Or(a.class()-b.class(), wins[b]-wins[a], len(b.scores)-len(a.scores), a.tokens()-b.tokens(),
			cmp.Compare(a.job.Model, b.job.Model), cmp.Compare(a.job.Scaffold, b.job.Scaffold), cmp.Compare(a.id, b.id))
	})
	// Wins can go in a circle. Even then no run stands right below one that it beats.
	for i := range runs {
		for j := i; j > 0 && runs[j].class() == runs[j-1].class() && lead(runs[j], runs[j-1]) > 0; j-- {
			runs[j], runs[j-1] = runs[j-1], runs[j]
		}
	}
	for i, r := range runs {
		r.number = i + 1
	}
}

// lead returns 1 if a did better than b on the tasks that both finished, -1 if
// worse, and 0 if as well. Without such a task their own rates are all there is.
func lead(a, b *run) int {
	gain, shared := 0.0, false
	for task, score := range a.scores {
		if other, ok := b.scores[task]; ok {
			gain, shared = gain+stats.Pair{A: other, B: score}.Gain(), true
		}
	}
	if !shared {
		gain = a.rate.Value - b.rate.Value
	}
	if math.Abs(gain) < 1e-9 { // thirds do not sum exactly
		return 0
	}
	return cmp.Compare(gain, 0)
}

// class keeps every other kind of run below those of live models.
func (r *run) class() int {
	switch {
	case len(r.finished) == 0:
		return 3
	case r.control:
		return 2
	}
	return count(r.label != "")
}
