package report

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/stats"
	"github.com/agentsmith/agentsmith/provider"
)

// A tally sums attempts. Its scores, claims, steps, usage and duration are those
// of the finished ones.
type tally struct {
	scores map[string]stats.Score // by task
	rate   stats.Estimate

	done, finished, pending             int // done counts errors and skipped tasks too
	resolved, errors, skipped, flagged  int
	claimed, verified, falseClaims      int
	tests, seen                         int
	steps, unusable, repaired, patches  int
	touches                             []float64
	usage, billed                       provider.Usage
	duration, billedTime                time.Duration
	first, last                         time.Time
	kinds, stops, origins, rules, built map[string]int
	executors, doubts                   map[string]int
	metrics                             map[string]mean
}

// A mean is a sum and the number of its terms.
type mean struct {
	sum float64
	n   int
}

func newTally(attempts []*attempt) tally {
	t := tally{
		scores: map[string]stats.Score{}, metrics: map[string]mean{}, kinds: map[string]int{}, executors: map[string]int{},
		stops: map[string]int{}, origins: map[string]int{}, rules: map[string]int{}, built: map[string]int{}, doubts: map[string]int{},
	}
	for _, a := range attempts {
		t.billed = t.billed.Add(a.billed) // a job that was killed has cost something too
		if a.status == "" {
			t.pending++
			continue
		}
		t.addResult(a)
		if a.finished() {
			t.addVerdict(a)
			t.addWork(a)
		}
	}
	t.rate = stats.Wilson(t.tasks())
	return t
}

func (t *tally) addVerdict(a *attempt) {
	resolved := count(a.status == bench.Resolved)
	score := t.scores[a.task]
	t.scores[a.task] = stats.Score{Passed: score.Passed + resolved, Tried: score.Tried + 1}
	t.finished++
	t.resolved += resolved
	t.flagged += count(len(a.flags) > 0)
	for _, flag := range a.flags {
		note(t.doubts, clip.Line(flag, 60))
	}
	t.claimed += count(a.claimed)
	t.verified += count(a.claimed) * resolved
	t.falseClaims += count(a.falseClaim())
	t.tests += a.tests
	t.seen += a.seen
	if a.status == bench.Failed {
		t.kinds[cmp.Or(a.kind, "other")]++
	}
	note(t.rules, a.rules)
	for name, value := range a.metrics {
		if m := t.metrics[name]; !math.IsNaN(value) && !math.IsInf(value, 0) {
			t.metrics[name] = mean{m.sum + value, m.n + 1}
		}
	}
}

func (t *tally) addWork(a *attempt) {
	t.usage = t.usage.Add(a.usage)
	t.duration += a.duration
	t.steps += a.steps
	t.unusable += a.unusable
	t.repaired += a.repaired
	t.patches += count(a.patch)
	if a.touch > 0 {
		t.touches = append(t.touches, float64(a.touch))
	}
}

// addResult counts what every result has, finished or not.
func (t *tally) addResult(a *attempt) {
	t.done++
	t.errors += count(a.status == bench.Error)
	t.skipped += count(a.status == bench.Skipped)
	t.billedTime += a.duration
	note(t.stops, string(a.stop))
	note(t.origins, string(a.origin))
	note(t.executors, a.executor)
	note(t.built, a.commit)
	if t.first.IsZero() || !a.started.IsZero() && a.started.Before(t.first) {
		t.first = a.started
	}
	if a.started.After(t.last) {
		t.last = a.started
	}
}

// note counts a name unless it is empty.
func note(counts map[string]int, name string) {
	if name != "" {
		counts[name]++
	}
}

// tasks returns the scores in a fixed order, so that sums over them are too.
func (t *tally) tasks() []stats.Score {
	scores := make([]stats.Score, 0, len(t.scores))
	for _, score := range sorted(t.scores) {
		scores = append(scores, score)
	}
	return scores
}

// repeats returns the least number of finished attempts at a task that has any.
func (t *tally) repeats() int {
	least := t.finished
	for _, score := range t.scores {
		least = min(least, score.Tried)
	}
	return least
}

func (t *tally) tokens() float64 { return float64(t.usage.Input + t.usage.Output) }

// unfinished counts the attempts that enter no score, as "2 errors, 1 not run".
func (t *tally) unfinished() string { return unfinished(t.errors, t.skipped, t.pending) }

func unfinished(errors, skipped, pending int) string {
	return join(", ", when(errors > 0, plural(errors, "error")), when(skipped > 0, fmt.Sprint(skipped, " skipped")),
		when(pending > 0, fmt.Sprint(pending, " not run")))
}
