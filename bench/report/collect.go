package report

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/bench"
)

// A board holds the runs on one suite, best first.
type board struct {
	name string
	runs []*run
	common
	// pairs calls findPairs once. Its exact tests are slow, and [Compare] needs none.
	pairs func() []*pair
}

// A run holds the attempts of one model with one scaffold and one set of
// settings.
type run struct {
	id       string
	job      bench.Job // any of its jobs: only what they share is of use
	settings map[string]string
	attempts []*attempt
	tally
	number int    // the place on its board, from 1
	detail string // what tells it from others of its model and scaffold
	apart  bool   // see [common.narrow]
}

// linkLength is how much of a job's key names its attempt in a link. Nothing else
// in the report enters the key, so a link outlives the page it was copied from.
const linkLength = 16

// outdated ends the name of a board of its own for the results of tasks that have
// been changed since, so that they are neither lost nor part of a score.
const outdated = " (earlier versions of tasks)"

// collect sorts results into boards. If keep is not nil it receives each job
// that has run, and returns the place of its trace.
func collect(results iter.Seq2[bench.Result, error], keep func(bench.Result) (int, error)) ([]*board, error) {
	type slot struct {
		run, task, hash string
		repeat          int
	}
	runs, places := map[string]*run{}, map[slot]int{}
	for result, err := range results {
		if err != nil {
			return nil, err
		}
		a, job := newAttempt(result), result.Job
		if result.Outdated && a.status == "" {
			continue // it never will run
		}
		if keep != nil && a.status != "" {
			if a.trace, err = keep(result); err != nil {
				return nil, err
			}
			a.link = job.Key()[:linkLength]
		}
		id := job.RunID()
		key := id + when(result.Outdated, outdated)
		if runs[key] == nil {
			job.Variant += when(result.Outdated, outdated)
			runs[key] = &run{id: id, job: job, settings: flatten(job)}
		}
		r, at := runs[key], slot{key, a.id, a.hash, a.repeat}
		if i, ok := places[at]; !ok {
			places[at], r.attempts = len(r.attempts), append(r.attempts, a)
		} else if a.status != "" {
			r.attempts[i] = a
		}
	}
	if len(runs) == 0 {
		return nil, errors.New("report: there are no results")
	}
	var boards []*board
	for name, runs := range sorted(groupBy(slices.Collect(maps.Values(runs)), (*run).suite)) {
		boards = append(boards, newBoard(name, runs))
	}
	return boards, nil
}

func newBoard(name string, runs []*run) *board {
	tallyTasks(runs)
	rank(runs)
	distinguish(runs)
	b := &board{name: name, runs: runs}
	b.common = newCommon(b.contenders())
	b.pairs = sync.OnceValue(b.findPairs)
	return b
}

// tried returns the runs that have results and are not controls.
func (b *board) tried() []*run {
	return slices.DeleteFunc(slices.Clone(b.runs), func(r *run) bool { return r.done == 0 || r.control() })
}

// contenders returns those of them that have a score.
func (b *board) contenders() []*run {
	return slices.DeleteFunc(b.tried(), func(r *run) bool { return r.finished == 0 })
}

func (r *run) suite() string { return strings.TrimSpace(r.job.Suite + " " + r.job.Variant) }

func (r *run) control() bool { return r.origins[string(bench.OriginControl)] > 0 }

// only returns a copy of r with the attempts that keep accepts.
func (r *run) only(keep func(*attempt) bool) *run {
	part := *r
	part.attempts = slices.DeleteFunc(slices.Clone(r.attempts), func(a *attempt) bool { return !keep(a) })
	part.tally = newTally(part.attempts)
	return &part
}

// taskIDs returns the id of every task that the runs have tried or plan to, by
// its key.
func taskIDs(runs ...*run) map[string]string {
	ids := map[string]string{}
	for _, r := range runs {
		for _, a := range r.attempts {
			ids[a.task] = a.id
		}
	}
	return ids
}
