package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// setup says where each run came from, and lists the settings that vary.
func (b *board) setup() *table {
	columns := []column[*run]{
		runColumn,
		{"ID", func(r *run) cell { return words(r.id) }},
		{"Date", func(r *run) cell { return words(dates(r.first, r.last)) }},
		{"Commit", func(r *run) cell { return words(cmp.Or(r.commits(), "unknown")) }},
		{"Executor", func(r *run) cell { return words(cmp.Or(r.executorNames(), absent)) }},
		{"Rules", func(r *run) cell { return words(cmp.Or(some(commonest(r.rules), 3), absent)) }},
	}
	for _, name := range varying(b.runs...) {
		if name != keyModel && name != keyScaffold {
			columns = append(columns, column[*run]{name, func(r *run) cell {
				return words(cmp.Or(r.shown(name, b.runs, 60), absent))
			}})
		}
	}
	return fill(table{ID: "setup", Title: "Runs", Note: "Where each run came from, and the settings that vary."}, b.runs, 1, columns...)
}

func (b *board) sharedSetup() *table {
	first, varies := b.runs[0], varying(b.runs...)
	var names []string
	for name := range sorted(first.settings) {
		if !slices.Contains(varies, name) && name != keyModel && name != keyScaffold {
			names = append(names, name)
		}
	}
	return fill(table{ID: "shared", Title: "Settings of all runs"}, names, 1,
		column[string]{"Setting", words},
		column[string]{"Value", func(name string) cell { return words(clip.Line(first.settings[name], 200)) }})
}

func (t *tally) executorNames() string { return some(slices.Sorted(maps.Keys(t.executors)), 3) }

// commits lists the revisions of the program that made t's results.
func (t *tally) commits() string {
	commits := commonest(t.built)
	for i, commit := range commits {
		if len(commit) >= 40 {
			commits[i] = commit[:12] + commit[40:]
		}
	}
	return some(commits, 3)
}

// summary sums b up in a line.
func (b *board) summary() string {
	var all []*attempt
	for _, r := range b.runs {
		all = append(all, r.attempts...)
	}
	t := newTally(all)
	parts := []string{plural(len(b.runs), "run"), plural(len(taskIDs(b.runs...)), "task"), plural(t.done, "result")}
	parts = append(parts, t.unfinished(), when(t.flagged > 0, fmt.Sprint(t.flagged, " flagged")))
	if !t.first.IsZero() {
		parts = append(parts, dates(t.first, t.last))
	}
	return join(" · ", parts...)
}

// cautions returns what a reader must know before trusting b's ranking.
func (b *board) cautions() []string {
	var cautions []string
	if slices.ContainsFunc(b.tried(), func(r *run) bool { return r.label() != "" }) {
		cautions = append(cautions, "Runs labelled scripted or replayed had no live model. Their scores are not a model's.")
	}
	if b.uneven {
		cautions = append(cautions, "The runs have not all finished the same tasks, so their own rates do not compare. "+
			"Two runs are compared on the tasks that both finished, and the rest are counted apart.")
	}
	if slices.Contains(varying(b.runs...), keyDataHash) {
		cautions = append(cautions, "The runs used different data, so one id may stand for different tasks.")
	}
	for _, r := range b.runs {
		if broken := r.brokenTasks(); len(broken) > 0 {
			cautions = append(cautions, fmt.Sprintf("The control %s shows %s to be broken: %s.", r.name(), plural(len(broken), "task"), some(broken, 8)))
		}
	}
	return cautions
}

// brokenTasks returns the tasks on which a control got the wrong verdict.
func (r *run) brokenTasks() []string {
	wrong, ok := map[string]bench.Status{bench.Reference().Name: bench.Failed, bench.Empty().Name: bench.Resolved}[r.job.Scaffold]
	var tasks []string
	for _, a := range r.attempts {
		if ok && a.origin == bench.OriginControl && a.status == wrong {
			tasks = append(tasks, a.id)
		}
	}
	return slices.Compact(tasks)
}
