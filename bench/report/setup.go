package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// inName reports whether a setting is part of every run's name, and needs no column.
func inName(setting string) bool { return setting == keyModel || setting == keyScaffold }

func (b *board) setup() *table {
	const note = "When and how each run was made, and the settings that differ between runs."
	names := slices.DeleteFunc(varying(b.runs...), inName)
	return fill(table{ID: "setup", Title: "Runs", Note: note}, b.runs, 1, func(row *row, r *run) {
		rules := countNames(r.finished, func(a *attempt) string { return a.rules })
		row.add("Run", runCell(r))
		row.add("ID", words(r.id))
		row.add("Date", words(cmp.Or(r.dates(), absent)))
		row.add("Commit", words(r.commits()))
		row.add("Executor", words(cmp.Or(r.executors(), absent)))
		row.add("Rules", words(cmp.Or(clip.List(commonest(rules), 3), absent)))
		for _, name := range names {
			row.add(name, words(cmp.Or(r.shown(name, b.runs, 60), absent)))
		}
	})
}

func (b *board) sharedSetup() *table {
	settings, varies := b.runs[0].settings, varying(b.runs...)
	names := filter(sortedKeys(settings), func(name string) bool { return !slices.Contains(varies, name) && !inName(name) })
	return fill(table{ID: "shared", Title: "Settings of all runs"}, names, 1, func(row *row, name string) {
		row.add("Setting", words(name))
		row.add("Value", words(clip.Line(settings[name], 200)))
	})
}

func (t *totals) executors() string {
	return clip.List(slices.Sorted(maps.Keys(countNames(t.done, func(a *attempt) string { return a.executor }))), 3)
}

// commits lists the revisions of the program that made t's results.
func (t *totals) commits() string {
	commits := commonest(countNames(t.done, func(a *attempt) string { return a.commit }))
	for i, commit := range commits {
		if len(commit) >= 40 { // a hash, which "+dirty" may follow, and no module's version
			commits[i] = commit[:12] + commit[40:]
		}
	}
	return cmp.Or(clip.List(commits, 3), "unknown")
}

// dates returns the first and the last day of t's results, if they are known.
func (t *totals) dates() string {
	days := slices.Sorted(maps.Keys(countNames(t.done, func(a *attempt) string { return date(a.started) })))
	if len(days) > 2 {
		days = []string{days[0], days[len(days)-1]}
	}
	return strings.Join(days, " to ")
}

// Summary sums b up in a line.
func (b *board) Summary() string {
	t := total(allAttempts(b.runs...))
	return join(" · ", clip.Count(len(b.runs), "run"), clip.Count(len(taskIDs(b.runs...)), "task"), clip.Count(len(t.done), "result"),
		unfinished(t.statuses), when(t.flagged > 0, fmt.Sprint(t.flagged, " flagged")), t.dates())
}

// Cautions returns what a reader must know before trusting b's ranking.
func (b *board) Cautions() []string {
	cautions := []string{
		when(slices.ContainsFunc(b.tried(), func(r *run) bool { return r.label != "" }),
			"Runs labelled scripted or replayed had no live model, so their scores do not measure one."),
		when(b.uneven, "The runs have not all finished the same tasks, so their overall rates are not comparable. "+
			"Each pair is compared only on the tasks that both finished."),
		when(slices.Contains(varying(b.runs...), keyDataHash), "The runs used different data, so the same id may refer to different tasks."),
	}
	return nonEmpty(slices.Concat(cautions, mapped(b.runs, (*run).mixCaution), mapped(b.runs, (*run).brokenTasks), b.judgeCautions())...)
}

// judged returns the finished attempts whose verdict is a model's opinion.
func (t *totals) judged() []*attempt {
	return filter(t.finished, func(a *attempt) bool { return a.judge != "" })
}

// judgeCautions says how many verdicts each judging model gave.
func (b *board) judgeCautions() []string {
	all := total(allAttempts(b.runs...))
	counts := countNames(all.judged(), func(a *attempt) string { return a.judge })
	return mapped(sortedKeys(counts), func(judge string) string {
		own := slices.ContainsFunc(b.runs, func(r *run) bool { return r.model() == judge })
		return fmt.Sprintf("The model %s judged %d of the %s by a rubric. Such a verdict is its opinion, not the outcome of a test.",
			judge, counts[judge], clip.Count(len(all.finished), "result")) + when(own, " It also judged its own answers, which models tend to favour.")
	})
}

// brokenTasks names the tasks on which a control got the wrong verdict, if any.
func (r *run) brokenTasks() string {
	wrong := map[string]bench.Status{bench.Reference().Name: bench.Failed, bench.Empty().Name: bench.Resolved}[r.job.Scaffold]
	attempts := filter(r.finished, func(a *attempt) bool { return a.origin == bench.OriginControl && a.Status == wrong })
	ids := slices.Compact(mapped(attempts, (*attempt).taskID))
	return when(len(ids) > 0, fmt.Sprintf("The control %s shows %s to be broken: %s.", r.name(), clip.Count(len(ids), "task"), clip.List(ids, 8)))
}
