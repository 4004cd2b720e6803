package report

import (
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// A message is one error or one flag of an attempt.
type message struct {
	*attempt
	run         *run
	text, cause string
}

// A finding is the messages that have one cause.
type finding struct {
	title    cell
	messages []message
}

// mostFindings bounds the causes that have a row each; the rest share one.
const mostFindings = 20

// findings groups the texts that of returns by their cause, the commonest first.
func findings(of func(*attempt) []string, runs ...*run) (all []finding) {
	var messages []message
	counts := map[string]int{}
	for _, r := range runs {
		for _, a := range r.attempts {
			for _, text := range of(a) {
				m := message{a, r, text, cause(text, a.id, r.model())}
				messages = append(messages, m)
				counts[m.cause]++
			}
		}
	}
	causes := commonest(counts)
	for i, cause := range causes {
		if rest := len(causes) - i; i == mostFindings && rest > 1 {
			rare := filter(messages, func(m message) bool { return !slices.Contains(causes[:i], m.cause) })
			return append(all, finding{words("(" + plural(rest, "other cause") + ")"), rare})
		}
		own := filter(messages, func(m message) bool { return m.cause == cause })
		wordings := len(groupBy(own, func(m message) string { return m.text }))
		title := words(clip.Line(own[0].text, 240)).with(when(wordings > 1, fmt.Sprintf("one of %d wordings", wordings)))
		all = append(all, finding{title, own})
	}
	return all
}

// addExtent says which tasks and how many attempts a finding concerns.
func (row *row) addExtent(f finding) {
	row.add("Tasks", words(some(sortedKeys(groupBy(f.messages, message.taskID)), 3)))
	row.add("Attempts", whole(len(f.messages)))
}

// errors has one row for a cause however many runs it struck.
func (b *board) errors() *table {
	const note = "A provider, sandbox or environment broke, or the run was stopped. Running the experiment again retries these."
	reasons := func(a *attempt) []string { return slices.Repeat([]string{a.reason}, count(a.Status == bench.Error)) }
	return fill(table{ID: "errors", Title: "Errors", Note: note}, findings(reasons, b.runs...), 1, func(row *row, f finding) {
		runs := distinct(mapped(f.messages, func(m message) *run { return m.run }))
		row.add("Cause", f.title)
		row.add("Runs", words(some(mapped(runs, (*run).numbered), 3)))
		row.addExtent(f)
	})
}

// flags has rows for each run, since they bear on its score.
func (b *board) flags() *table {
	const note = "The grader's reasons for doubt. They leave a verdict as it is."
	byRun := mapped(b.runs, func(r *run) []finding { return findings((*attempt).flags, r) })
	return fill(table{ID: "flags", Title: "Flags", Note: note}, slices.Concat(byRun...), 1, func(row *row, f finding) {
		row.add("Run", runCell(f.messages[0].run))
		row.add("Flag", f.title)
		row.addExtent(f)
		row.add("Resolved", trouble(countIf(f.messages, message.resolved)))
	})
}
