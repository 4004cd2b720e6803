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
// without one. It stores nothing. The spec is the name under which the experiment asked
// the call's model, such as PROVIDER:MODEL, or "" if that is not known.
func Priced(results iter.Seq2[bench.Result, error], price func(spec string, reply provider.Reply) provider.Usage) iter.Seq2[bench.Result, error] {
	priced := func(calls []bench.Call, model, endpoint string) []bench.Call {
		calls = slices.Clone(calls)
		for i, c := range calls {
			reply := provider.Reply{Model: c.Model, AnsweredBy: c.AnsweredBy, URL: c.URL, Usage: c.Usage, AttemptInput: c.AttemptInput}
			calls[i].Usage = price(specOf(c, model, endpoint), reply)
		}
		return calls
	}
	return func(yield func(bench.Result, error) bool) {
		for r, err := range results {
			if calls := priced(r.Calls, r.Job.Model, r.Job.Endpoint); !slices.Equal(calls, r.Calls) {
				r.SetCalls(calls)
			}
			r.Judging = priced(r.Judging, r.Job.Settings.Labels["judge"], "")
			if !yield(r, err) {
				return
			}
		}
	}
}

// specOf returns the name of the model that c asked, or "". With fallbacks, a job's model
// and its endpoint are lists with bars between their items.
func specOf(c bench.Call, model, endpoint string) string {
	specs, urls := strings.Split(model, "|"), strings.Split(endpoint, "|")
	var fitting []string
	for i, spec := range specs {
		// A provider's name alone stands for its default model.
		if _, name, _ := strings.Cut(spec, ":"); spec != c.Model && name != "" && strings.TrimSpace(name) != c.Model {
			continue
		}
		if i < len(urls) && urls[i] == c.URL {
			return spec
		}
		fitting = append(fitting, spec)
	}
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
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
	note := "Totals of all attempts, including those that ended in an error. Cost is unknown if any call had no price, and ≈ marks figures based on estimated token counts." +
		when(listed, " The catalogue is built in. It has the list prices on the date shown, without free tiers or discounts.")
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
