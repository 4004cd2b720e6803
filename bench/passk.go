package bench

import (
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/internal/stats"
)

// PassAtK estimates, without bias, the share of tasks of which at least one of k
// solutions is resolved, given several verdicts for each. Errors and skips are no
// attempts. It also returns the number of tasks that the estimate rests on, which
// is 0 if any of them has fewer than k attempts.
func PassAtK(verdicts []Graded, k int) (share float64, tasks int) {
	byTask := map[string]stats.Score{}
	for _, g := range verdicts {
		if status := g.Verdict.Status; status == Resolved || status == Failed {
			byTask[g.TaskID] = byTask[g.TaskID].Add(status == Resolved)
		}
	}
	scores := slices.Collect(maps.Values(byTask))
	if k < 1 || len(scores) == 0 || slices.ContainsFunc(scores, func(s stats.Score) bool { return s.Tried < k }) {
		return 0, 0
	}
	return stats.PassAt(k, scores), len(scores)
}
