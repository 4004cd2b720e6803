package report

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// Priced returns results in which each call has the usage that price returns for it.
// With the Pricer of a models.Source, that fills in the cost of calls that were stored
// without one. It stores nothing.
func Priced(results iter.Seq2[bench.Result, error], price func(provider.Reply) provider.Usage) iter.Seq2[bench.Result, error] {
	priced := func(calls []bench.Call) []bench.Call {
		calls = slices.Clone(calls)
		for i, c := range calls {
			calls[i].Usage = price(provider.Reply{Model: c.Model, AnsweredBy: c.AnsweredBy, URL: c.URL, Usage: c.Usage, AttemptInput: c.AttemptInput})
		}
		return calls
	}
	return func(yield func(bench.Result, error) bool) {
		for r, err := range results {
			if calls := priced(r.Calls); !slices.Equal(calls, r.Calls) {
				r.SetCalls(calls)
			}
			r.Judging = priced(r.Judging)
			if !yield(r, err) {
				return
			}
		}
	}
}

// spent returns the usage of all of r's attempts. A job that was killed has no result,
// but has cost something too.
func (r *run) spent() (u provider.Usage) {
	for _, a := range r.attempts {
		u = u.Add(a.spent)
	}
	return u
}

// judging returns what grading r's attempts has taken of a judging model.
func (r *run) judging() (u provider.Usage) {
	for _, a := range r.attempts {
		u = u.Add(a.judging)
	}
	return u
}

// judgeCosts stands apart from the bill, so that no model's price depends on its grader's.
func (b *board) judgeCosts() *table {
	runs := filter(b.runs, func(r *run) bool { return r.judging().Input > 0 })
	return fill(table{ID: "judging", Title: "The judge's bill", Note: "What grading by a model cost. No other figure includes it."}, runs, 1, func(row *row, r *run) {
		u := r.judging()
		row.add("Run", runCell(r))
		row.add("Verdicts", whole(len(r.judged())))
		row.add("Cost", costCell(u, 1))
		row.add("Input", tokensCell(u, u.Input, 1))
		row.add("Output", tokensCell(u, u.Output, 1))
	})
}

func (b *board) costs() *table {
	listed := slices.ContainsFunc(b.tried(), func(r *run) bool { return strings.Contains(r.spent().PricedBy, provider.PricedByCatalogue) })
	note := "Totals, with the attempts that broke. Cost is unknown if any call had no price, and ≈ marks figures that rest on estimated tokens." +
		when(listed, " The catalogue has the list prices of its date, without free tiers or discounts.")
	return fill(table{ID: "bill", Title: "The bill", Note: note}, b.tried(), 1, func(row *row, r *run) {
		u := r.spent()
		row.add("Run", runCell(r))
		row.add("Cost", costCell(u, 1))
		row.add("Priced by", unless(u.Dollars == nil || u.Local(), words(cmp.Or(u.PricedBy, absent))))
		row.add("Input", tokensCell(u, u.Input, 1))
		row.add("Cached", tokensCell(u, u.Cached, 1))
		row.add("Cache writes", tokensCell(u, u.CacheWrite, 1))
		row.add("Output", tokensCell(u, u.Output, 1))
		row.add("Reasoning", tokensCell(u, u.Reasoning, 1))
		row.add("Time", timeCell(r.done, 1))
	})
}
