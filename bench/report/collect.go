package report

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

// A board holds the runs on one suite, best first.
type board struct {
	name string
	runs []*run
}

// A run holds the attempts of one model with one scaffold and one set of
// settings.
type run struct {
	id       string
	job      bench.Job // without task and repeat
	settings map[string]string
	attempts []*attempt
	tally
	number int    // the place on its board, from 1
	detail string // what tells it from others of its model and scaffold
}

// collect sorts results into boards. If keep is not nil it receives each job
// that has run, and returns the place of its trace.
func collect(results iter.Seq2[bench.Result, error], keep func(bench.Result) (int, error)) ([]*board, error) {
	type slot struct {
		run, task string
		repeat    int
	}
	runs, places := map[string]*run{}, map[slot]int{}
	for result, err := range results {
		if err != nil {
			return nil, err
		}
		a, job := newAttempt(result), result.Job
		if keep != nil && a.status != "" {
			if a.trace, err = keep(result); err != nil {
				return nil, err
			}
		}
		job.TaskID, job.Group, job.Repeat = "", "", 0
		key := job.RunID()
		if runs[key] == nil {
			runs[key] = &run{id: key, job: job, settings: flatten(job)}
		}
		r, at := runs[key], slot{key, a.task, a.repeat}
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
	for _, r := range runs {
		slices.SortFunc(r.attempts, func(a, b *attempt) int {
			return cmp.Or(natural(a.task, b.task), a.repeat-b.repeat)
		})
		r.tally = newTally(r.attempts)
	}
	slices.SortFunc(runs, func(a, b *run) int {
		return cmp.Or(a.class()-b.class(), cmp.Compare(b.rate.Value, a.rate.Value), cmp.Compare(a.tokens(), b.tokens()),
			cmp.Compare(a.job.Model, b.job.Model), cmp.Compare(a.job.Scaffold, b.job.Scaffold), cmp.Compare(a.id, b.id))
	})
	for i, r := range runs {
		r.number = i + 1
	}
	for _, twins := range groupBy(runs, func(r *run) string { return r.job.Model + "\x00" + r.job.Scaffold }) {
		distinguish(twins)
	}
	return &board{name, runs}
}

// contenders returns the runs that have results and are not controls.
func (b *board) contenders() []*run {
	return slices.DeleteFunc(slices.Clone(b.runs), func(r *run) bool { return r.done == 0 || r.control() })
}

func (r *run) suite() string { return strings.TrimSpace(r.job.Suite + " " + r.job.Variant) }

func (r *run) control() bool { return r.origins[string(bench.OriginControl)] > 0 }

// class keeps every other kind of run below those of live models.
func (r *run) class() int {
	switch {
	case r.done == 0:
		return 3
	case r.control():
		return 2
	}
	return count(len(r.origins) > 0)
}

// name returns the model, the scaffold and what else it takes to tell r apart.
func (r *run) name() string {
	name := join(" / ", r.job.Model, r.job.Scaffold)
	if r.detail != "" {
		name += " (" + r.detail + ")"
	}
	return name
}

// label is empty if all of r's results are a live model's.
func (r *run) label() string { return strings.Join(slices.Sorted(maps.Keys(r.origins)), ", ") }

func (r *run) String() string { return labelled(r.name(), r.label()) }

func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}

// sorted yields the entries of m in the natural order of their keys.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.SortedFunc(maps.Keys(m), natural) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

// keys returns the keys of the maps that of gives for the runs, in order.
func keys[V any](runs []*run, of func(*run) map[string]V) []string {
	all := map[string]V{}
	for _, r := range runs {
		maps.Copy(all, of(r))
	}
	return slices.SortedFunc(maps.Keys(all), natural)
}

// natural orders text with its numbers by value: "t/9" before "t/10".
func natural(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		i, j := digits(x), digits(y)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if c := cmp.Or(i-j, cmp.Compare(x[:i], y[:j])); c != 0 {
			return c
		}
		x, y = x[i:], y[j:]
	}
	return len(a) - len(b)
}

func digits(s string) int {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}
