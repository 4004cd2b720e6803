package report

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/stats"
)

// A board holds the runs on one suite, best first. Its exported names are those
// that the page's template uses.
type board struct {
	Name string
	runs []*run
	// common holds the tasks on which a table or a plot sets many runs side by side:
	// those that they all finished.
	common map[string]stats.Score
	// uneven reports that some run finished other tasks, or not all of these.
	uneven bool
	// pairs calls findPairs once. Its exact tests are slow, and [Compare] needs none.
	pairs func() []*pair
	// cutoffs are [Options.Cutoffs].
	cutoffs []time.Time
}

// outdated ends the name of a board of its own for the results of tasks that have
// been changed since, so that they are neither lost nor part of a score.
const outdated = " (earlier versions of tasks)"

// collect sorts results into boards. If traces is not nil it receives each job
// that has run.
func collect(results iter.Seq2[bench.Result, error], traces *archive) ([]*board, error) {
	type slot struct {
		run, task, hash string
		repeat          int
	}
	runs, slots := map[string]*run{}, map[slot]*attempt{}
	for result, err := range results {
		if err != nil {
			return nil, err
		}
		a, job := newAttempt(result), result.Job
		if result.Outdated && a.Status == "" {
			continue // it never will run
		}
		if traces != nil && a.Status != "" {
			traces.add(result, a)
		}
		id := job.RunID()
		key := id + when(result.Outdated, outdated)
		if runs[key] == nil {
			job.Variant += when(result.Outdated, outdated)
			runs[key] = &run{id: id, job: job, settings: flatten(job)}
		}
		if at := (slot{key, a.id, a.hash, a.Repeat}); slots[at] == nil {
			slots[at] = a
			runs[key].attempts = append(runs[key].attempts, a)
		} else if a.Status != "" {
			*slots[at] = *a
		}
	}
	if len(runs) == 0 {
		return nil, errors.New("report: there are no results")
	}
	return mapped(sortedValues(lo.GroupBy(sortedValues(runs), (*run).suite)), newBoard), nil
}

// newBoard takes the runs on one suite. Each step needs the one before: ranks rest on
// scores, and the runs' copies on the common tasks carry their numbers and names.
func newBoard(runs []*run) *board {
	identifyTasks(runs)
	rank(runs)
	distinguish(runs)
	b := &board{Name: runs[0].suite(), runs: runs}
	b.findCommon()
	b.pairs = sync.OnceValue(b.findPairs)
	return b
}

// tried returns the runs that have results and are not controls.
func (b *board) tried() []*run {
	return filter(b.runs, func(r *run) bool { return len(r.done) > 0 && !r.control })
}

// contenders returns those of them that have a score.
func (b *board) contenders() []*run {
	return filter(b.tried(), func(r *run) bool { return len(r.finished) > 0 })
}

// findCommon picks the common tasks, and gives each run its scores on them. It leaves
// out a run that would take away more than half of the tasks, such as a trial on a
// small sample, unless there is no other to compare.
func (b *board) findCommon() {
	runs := b.contenders()
	slices.SortStableFunc(runs, func(a, b *run) int { return cmp.Or(a.class()-b.class(), len(b.scores)-len(a.scores)) })
	finishedBy := func(r *run) map[string]stats.Score {
		return lo.PickBy(b.common, func(task string, _ stats.Score) bool { return r.scores[task].Tried > 0 })
	}
	joined := false
	for i, r := range runs {
		if i == 0 {
			b.common = r.scores
		} else if shared := finishedBy(r); 2*len(shared) >= len(runs[0].scores) {
			b.common, joined = shared, true
		}
	}
	for i, r := range runs {
		if shared := finishedBy(r); i > 0 && !joined && len(shared) > 0 {
			b.common, joined = shared, true
		}
	}
	lacks := func(r *run) bool { return len(finishedBy(r)) < len(b.common) }
	b.uneven = slices.ContainsFunc(runs, func(r *run) bool { return lacks(r) || len(r.scores) > len(b.common) })
	for _, r := range b.runs {
		r.common = r
		if b.uneven {
			// Unfinished attempts stay, to be counted apart.
			apart := lacks(r)
			r.common = r.only(func(a *attempt) bool { return apart || !a.finished() || b.common[a.task].Tried > 0 })
			r.common.apart = apart
		}
	}
}

// onCommonTasks returns the runs as they did on their board's common tasks.
func onCommonTasks(runs []*run) []*run { return mapped(runs, func(r *run) *run { return r.common }) }

// basis says which tasks such figures rest on, unless that is all of them.
func (b *board) basis() string {
	return when(b.uneven, fmt.Sprintf("Figures are for the %s that all compared runs finished.", clip.Count(len(b.common), "task")))
}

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
		r.number, r.unranked = i+1, len(r.finished) == 0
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
