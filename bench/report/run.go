package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/stats"
	"github.com/agentsmith/agentsmith/provider"
)

// A run holds the attempts of one model with one scaffold and one set of
// settings.
type run struct {
	id       string
	job      bench.Job // any of its jobs: only what they share is of use
	settings map[string]string
	totals
	number int // the place on its board, from 1
	// unranked reports a run without a score. Its number only puts it last, and is not shown.
	unranked bool
	detail   string // what tells it from others of its model and scaffold
	// answeredBy counts the calls behind its score. A part of the run keeps the whole
	// run's, so that a mix has one name throughout.
	answeredBy map[string]int
	// common is the run on its board's common tasks. If it lacks some of them, common
	// has the run's own tasks and is marked as apart.
	common *run
	apart  bool
}

// totals holds some attempts, and the sums that many parts of a report need. A table
// works out for itself what only it shows.
type totals struct {
	// Of the attempts, done are those that have run, and finished those of them that
	// the grader judged.
	attempts, done, finished []*attempt
	statuses                 map[bench.Status]int
	// label lists the origins of the results that are not a live model's.
	label   string
	control bool

	// The rest is of the finished attempts alone.
	scores            map[string]stats.Score // by task
	rate              stats.Estimate
	resolved, flagged int
	usage             provider.Usage
}

// total expects the attempts to know their tasks; see [identifyTasks].
func total(attempts []*attempt) totals {
	t := totals{attempts: attempts, scores: map[string]stats.Score{}}
	t.done = filter(attempts, func(a *attempt) bool { return a.Status != "" })
	t.finished = filter(attempts, (*attempt).finished)
	t.statuses = lo.CountValuesBy(attempts, func(a *attempt) bench.Status { return a.Status })
	for _, a := range t.finished {
		t.scores[a.task] = t.scores[a.task].Add(a.resolved())
		t.flagged += count(len(a.Flags) > 0)
		t.usage = t.usage.Add(a.usage)
	}
	origins := countNames(t.done, func(a *attempt) string { return string(a.origin) })
	t.label = strings.Join(slices.Sorted(maps.Keys(origins)), ", ")
	t.control = origins[string(bench.OriginControl)] > 0
	t.resolved = t.statuses[bench.Resolved]
	t.rate = stats.Wilson(sortedValues(t.scores)) // in a fixed order, so that the rounding is fixed too
	return t
}

// only returns a copy of r with the attempts that wanted accepts.
func (r run) only(wanted func(*attempt) bool) *run {
	r.totals = total(filter(r.attempts, wanted))
	return &r
}

func (r *run) suite() string { return strings.TrimSpace(r.job.Suite + " " + r.job.Variant) }

func (r *run) model() string { return r.job.Model }

// repeats returns the least number of finished attempts at a task that has any.
func (t *totals) repeats() int {
	return lo.Min(mapped(lo.Values(t.scores), func(s stats.Score) int { return s.Tried }))
}

func (t *totals) tokens() int { return t.usage.Input + t.usage.Output }

// unfinished words the counts of what enters no score, as "2 errors, 1 not run".
func unfinished(statuses map[bench.Status]int) string {
	errors, skipped, pending := statuses[bench.Error], statuses[bench.Skipped], statuses[""]
	return join(", ", when(errors > 0, clip.Count(errors, "error")), when(skipped > 0, fmt.Sprint(skipped, " skipped")),
		when(pending > 0, fmt.Sprint(pending, " not run")))
}
