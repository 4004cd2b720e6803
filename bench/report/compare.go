package report

import (
	"errors"
	"fmt"
	"iter"
	"math"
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
	identifyTasks(slices.Concat(as, bs)) // the sides may come from two stores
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
	missing := mapped(filter(pairs, func(p *pair) bool { return p.Tasks == 0 }), func(p *pair) string {
		return plain(fmt.Sprintf("%s and %s finished no task in common (%s)", p.a, p.b, p.why(p.a.name(), p.b.name())))
	})
	if len(missing) == len(pairs) {
		return nil, fmt.Errorf("report: %s", strings.Join(missing, "\n"))
	}
	return mapped(adjust(pairs), func(p *pair) Comparison { return p.comparison(missing) }), nil
}

// closest keeps the pairs that differ least. If the sides were picked by
// different terms, a run is set against itself only for want of anything else.
func closest(pairs []*pair, apart bool) []*pair {
	distance := func(p *pair) int {
		if apart && len(p.differ) == 0 && p.a.detail == p.b.detail {
			return math.MaxInt
		}
		return len(p.differ)
	}
	least := slices.Min(mapped(pairs, distance))
	return filter(pairs, func(p *pair) bool { return distance(p) == least })
}

// pick returns the side's runs. An outdated result is in none of them.
func (s Side) pick() ([]*run, error) {
	if s.Results == nil {
		return nil, errors.New("report: a side of the comparison has no Results")
	}
	boards, err := collect(s.Results, nil)
	if err != nil {
		return nil, err
	}
	boards = slices.DeleteFunc(boards, func(b *board) bool { return strings.HasSuffix(b.Name, outdated) })
	var picked []*run
	var all strings.Builder
	for _, b := range boards {
		for _, r := range b.runs {
			fmt.Fprintf(&all, "\n  %s  %s", r.id, plain(b.Name+": "+r.String()))
			if part := r.match(s.Runs); part != nil && len(part.done) > 0 {
				picked = append(picked, part)
			}
		}
	}
	if len(picked) == 0 {
		return nil, fmt.Errorf("report: no run with results matches %q; the runs are:%s", s.Runs, &all)
	}
	return picked, nil
}

// match returns as much of r as the selector picks, or nil.
func (r *run) match(selector string) *run {
	for term := range strings.SplitSeq(selector, ",") {
		term = strings.TrimSpace(term)
		name, value, named := strings.Cut(term, "=")
		switch {
		case slices.Contains([]string{"", r.id, r.job.Model, r.job.Scaffold, r.job.Suite}, term):
		case named && name == "repeat":
			r = r.only(func(a *attempt) bool { return strconv.Itoa(a.Repeat) == value })
			r.detail = join(", ", r.detail, term)
		case !named || r.setting(name) != value:
			return nil
		}
	}
	return r
}
