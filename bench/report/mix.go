package report

import (
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/mix"
)

// answeredBy counts the calls of the attempts by the model that answered them.
func answeredBy(attempts []*attempt) (counts map[string]int) {
	for _, a := range attempts {
		counts = mix.Add(counts, a.answeredBy)
	}
	return counts
}

// mixCaution says that r's score comes from several models, if that is so.
func (r *run) mixCaution() string {
	shares := mix.Words(r.answeredBy)
	return when(shares != "", fmt.Sprintf("The score of %s comes from several models. Its calls were answered by %s.", r.brief(), shares))
}

// renamed reports whether a server has named another model than the one asked for.
func (r *run) renamed() bool {
	return slices.ContainsFunc(r.finished, func(a *attempt) bool {
		return slices.ContainsFunc(a.calls, func(c bench.Call) bool { return c.AnsweredBy != "" })
	})
}

// answerers has a row for each model that answered for a run, unless the run's own
// name says it all. It gives the models no scores: a router picks which tasks each gets.
func (b *board) answerers() *table {
	type part struct {
		run *run
		mix.Share
	}
	var parts []part
	for _, r := range b.runs {
		if shares := mix.Shares(r.answeredBy); len(shares) > 1 || r.renamed() {
			parts = append(parts, mapped(shares, func(s mix.Share) part { return part{r, s} })...)
		}
	}
	const note = "Each run's calls, by the model name that the server reported."
	return fill(table{ID: "answered", Title: "Who answered", Note: note}, parts, 1, func(row *row, p part) {
		row.add("Run", runCell(p.run))
		row.add("Answered by", words(p.Model))
		row.add("Calls", whole(p.Calls))
		row.add("Share", number(percent(p.Part), p.Part))
	})
}
