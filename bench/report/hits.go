package report

// This file compares two runs by their hit rates, such as file@5.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/stats"
)

// A hitRate is a metric that is 1 or 0 for each attempt. A ranking whose model gave a
// malformed reply stands as it was without the model, and so a model can score well by
// failing. A strict rate therefore counts such an attempt as a miss.
type hitRate struct {
	metric string
	strict bool
}

func (h hitRate) String() string { return h.metric + when(h.strict, ", malformed as a miss") }

// hitRates returns those of some runs. They have strict twins if any reply was malformed.
func hitRates(runs ...*run) (rates []hitRate) {
	attempts := slices.Concat(mapped(runs, func(r *run) []*attempt { return r.finished })...)
	malformed := slices.ContainsFunc(attempts, func(a *attempt) bool { return a.unusable > 0 })
	for _, metric := range sortedKeys(mapped(attempts, func(a *attempt) map[string]float64 { return a.metrics })...) {
		if strings.Contains(metric, "@") && lo.EveryBy(attempts, func(a *attempt) bool { return a.metrics[metric] == 0 || a.metrics[metric] == 1 }) {
			rates = append(rates, hitRate{metric: metric})
		}
	}
	for _, h := range slices.Clone(rates) {
		if malformed {
			rates = append(rates, hitRate{h.metric, true})
		}
	}
	return rates
}

// scores returns r's hits by task.
func (h hitRate) scores(r *run) map[string]stats.Score {
	scores := map[string]stats.Score{}
	for _, a := range r.finished {
		if value, ok := a.metrics[h.metric]; ok {
			s := scores[a.task]
			s.Tried++
			if value == 1 && (!h.strict || a.unusable == 0) {
				s.Passed++
			}
			scores[a.task] = s
		}
	}
	return scores
}

func (h hitRate) cell(r *run) cell {
	scores := lo.Values(h.scores(r))
	return share(lo.SumBy(scores, func(s stats.Score) int { return s.Passed }), lo.SumBy(scores, func(s stats.Score) int { return s.Tried }))
}

// test words the paired test of b against a, and calls b by the name given.
func (h hitRate) test(a, b *run, name string) string {
	var pairs []stats.Pair
	inA, inB := h.scores(a), h.scores(b)
	for _, task := range sortedKeys(inA) {
		if inB[task].Tried > 0 {
			pairs = append(pairs, stats.Pair{A: inA[task], B: inB[task]})
		}
	}
	won, lost := lo.CountBy(pairs, func(p stats.Pair) bool { return p.Gain() > 0 }), lo.CountBy(pairs, func(p stats.Pair) bool { return p.Gain() < 0 })
	return fmt.Sprintf("%s: %s won %s and lost %d, %s (not adjusted for multiple comparisons)", h, name, clip.Count(won, "task"), lost, pStatement(stats.SignFlip(pairs)))
}
