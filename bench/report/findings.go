package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// A finding is the errors or the flags that have one cause.
type finding struct {
	text               string // the first of wordings
	wordings, tasks    map[string]bool
	runs               []*run
	attempts, resolved int
}

// mostFindings bounds the causes that have a row each; the rest share one.
const mostFindings = 20

// findings groups the texts that of returns by their cause, the commonest first.
func findings(runs []*run, of func(*attempt) []string) []*finding {
	type sighting struct {
		run         *run
		attempt     *attempt
		text, cause string
	}
	var sightings []sighting
	counts := map[string]int{}
	for _, r := range runs {
		for _, a := range r.attempts {
			for _, text := range of(a) {
				s := sighting{r, a, text, cause(text, a.id, r.job.Model)}
				sightings = append(sightings, s)
				counts[s.cause]++
			}
		}
	}
	var all []*finding
	rows := map[string]*finding{}
	for i, cause := range commonest(counts) {
		if i <= mostFindings {
			all = append(all, &finding{wordings: map[string]bool{}, tasks: map[string]bool{}})
		}
		rows[cause] = all[len(all)-1]
	}
	for _, s := range sightings {
		rows[s.cause].add(s.run, s.attempt, s.text)
	}
	if rest := len(counts) - mostFindings; rest > 1 {
		all[mostFindings].text, all[mostFindings].wordings = "("+plural(rest, "other cause")+")", nil
	}
	return all
}

func (f *finding) add(r *run, a *attempt, text string) {
	if f.attempts == 0 {
		f.text = text
	}
	if !slices.Contains(f.runs, r) {
		f.runs = append(f.runs, r)
	}
	f.wordings[text], f.tasks[a.id] = true, true
	f.attempts++
	f.resolved += count(a.status == bench.Resolved)
}

func (f *finding) textCell() cell {
	c := words(clip.Line(f.text, 240))
	c.Aside = when(len(f.wordings) > 1, fmt.Sprintf("one of %d wordings", len(f.wordings)))
	return c
}

func (f *finding) tasksCell() cell {
	return words(some(slices.SortedFunc(maps.Keys(f.tasks), natural), 3))
}

func (f *finding) attemptsCell() cell { return whole(f.attempts) }

// errors has one row for a cause however many runs it struck.
func (b *board) errors() *table {
	reasons := func(a *attempt) []string { return slices.Repeat([]string{a.reason}, count(a.status == bench.Error)) }
	return fill(table{ID: "errors", Title: "Errors",
		Note: "A provider, sandbox or environment broke, or the run was stopped. Running the experiment again retries these."},
		findings(b.runs, reasons), 1,
		column[*finding]{"Cause", (*finding).textCell},
		column[*finding]{"Runs", func(f *finding) cell {
			var names []string
			for _, r := range f.runs {
				names = append(names, runCell(r).String())
			}
			return words(some(names, 3))
		}},
		column[*finding]{"Tasks", (*finding).tasksCell},
		column[*finding]{"Attempts", (*finding).attemptsCell})
}

// flags has rows for each run, since they bear on its score.
func (b *board) flags() *table {
	var all []*finding
	for _, r := range b.runs {
		all = append(all, findings([]*run{r}, func(a *attempt) []string { return a.flags })...)
	}
	return fill(table{ID: "flags", Title: "Flags", Note: "The grader's reasons for doubt. They leave a verdict as it is."}, all, 1,
		column[*finding]{"Run", func(f *finding) cell { return runCell(f.runs[0]) }},
		column[*finding]{"Flag", (*finding).textCell},
		column[*finding]{"Tasks", (*finding).tasksCell},
		column[*finding]{"Attempts", (*finding).attemptsCell},
		column[*finding]{"Resolved", func(f *finding) cell { return trouble(f.resolved) }})
}
