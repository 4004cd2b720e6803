package describe

import (
	"cmp"
	"io"
	"text/tabwriter"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/mix"
	"github.com/agentsmith/agentsmith/internal/show"
)

// Runs writes a table to w with a row for each run of a plan, given the summary of
// each of its jobs.
func Runs(w io.Writer, plan bench.Plan, jobs []bench.Summary) error {
	var firsts []bench.Job
	runs := map[string]bench.Summary{}
	for i, s := range jobs {
		id := plan.Jobs[i].RunID()
		if _, seen := runs[id]; !seen {
			firsts = append(firsts, plan.Jobs[i])
		}
		runs[id] = runs[id].Add(s)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	show.Line(table, "Run\tModel\tScaffold\tJobs\tResolved\tErrors\tNot run\tCost")
	for _, job := range firsts {
		s := runs[job.RunID()]
		model, cost := cmp.Or(job.Model, "none"), "-"
		if s.Origin != "" {
			model += " (" + string(s.Origin) + ")"
		}
		if name := mix.Name(s.AnsweredBy[job.Model]); name != "" {
			model += " (" + name + ")"
		}
		if s.Requests > 0 {
			cost = show.Bill(s.Usage)
		}
		show.Line(table, "%s\t%s\t%s\t%d\t%s\t%d\t%d\t%s", job.RunID(), model, scaffold(job), s.Jobs, Resolved(s), s.Errors, s.Jobs-s.Done, cost)
	}
	return table.Flush()
}
