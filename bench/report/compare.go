package report

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

// A Side is one side of a comparison.
type Side struct {
	Results iter.Seq2[bench.Result, error]
	// Runs picks runs with terms between commas, all of which must hold. A term
	// is a model, a scaffold, a suite, a run's ID, or NAME=VALUE for a setting as
	// reports name it; an empty VALUE means unset. The term repeat=N keeps one
	// repeat, counted from 0. Without terms all runs are picked.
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
	tallyTasks(slices.Concat(as, bs)) // the sides may come from two stores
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
	var missing []string
	for _, p := range pairs {
		if p.tasks == 0 {
			missing = append(missing, plain(fmt.Sprintf("%s and %s finished no task in common (%s)", p.a, p.b, p.why(p.a.name(), p.b.name()))))
		}
	}
	if pairs = adjust(pairs); len(pairs) == 0 {
		return nil, fmt.Errorf("report: %s", strings.Join(missing, "\n"))
	}
	var comparisons []Comparison
	for _, p := range pairs {
		comparisons = append(comparisons, p.comparison(missing))
	}
	return comparisons, nil
}

// closest keeps the pairs that differ least. If the sides were picked by
// different terms, a run is set against itself only for want of anything else.
func closest(pairs []*pair, distinct bool) []*pair {
	distance := func(p *pair) int {
		if distinct && len(p.differ) == 0 && p.a.detail == p.b.detail {
			return 1 << 20
		}
		return len(p.differ)
	}
	least := 1 << 20
	for _, p := range pairs {
		least = min(least, distance(p))
	}
	return slices.DeleteFunc(pairs, func(p *pair) bool { return distance(p) > least })
}

func (s Side) pick() ([]*run, error) {
	if s.Results == nil {
		return nil, errors.New("report: a side of the comparison has no Results")
	}
	boards, err := collect(s.Results, nil)
	if err != nil {
		return nil, err
	}
	boards = slices.DeleteFunc(boards, func(b *board) bool { return strings.HasSuffix(b.name, outdated) })
	var picked []*run
	var all strings.Builder
	for _, b := range boards {
		for _, r := range b.runs {
			fmt.Fprintf(&all, "\n  %s  %s", r.id, plain(b.name+": "+r.String()))
			if r = r.match(s.Runs); r != nil && r.done > 0 {
				picked = append(picked, r)
			}
		}
	}
	if len(picked) == 0 {
		return nil, fmt.Errorf("report: no run with results matches %q; the runs are:%s", s.Runs, &all)
	}
	return picked, nil
}

// match returns as much of r as the terms pick, or nil.
func (r *run) match(terms string) *run {
	for term := range strings.SplitSeq(terms, ",") {
		term = strings.TrimSpace(term)
		name, value, named := strings.Cut(term, "=")
		switch {
		case slices.Contains([]string{"", r.id, r.job.Model, r.job.Scaffold, r.job.Suite}, term):
		case named && name == "repeat":
			r = r.only(func(a *attempt) bool { return strconv.Itoa(a.repeat) == value })
			r.detail = join(", ", r.detail, term)
		case !named || r.setting(name) != value:
			return nil
		}
	}
	return r
}
