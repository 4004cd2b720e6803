package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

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
	for _, r := range runs {
		for _, a := range r.attempts {
			for _, text := range of(a) {
				messages = append(messages, message{a, r, text, cause(text, a.id, r.model())})
			}
		}
	}
	causes := commonest(lo.CountValuesBy(messages, func(m message) string { return m.cause }))
	for i, cause := range causes {
		if rest := len(causes) - i; i == mostFindings && rest > 1 {
			rare := filter(messages, func(m message) bool { return !slices.Contains(causes[:i], m.cause) })
			return append(all, finding{words("(" + clip.Count(rest, "other cause") + ")"), rare})
		}
		own := filter(messages, func(m message) bool { return m.cause == cause })
		wordings := len(lo.UniqBy(own, func(m message) string { return m.text }))
		title := words(clip.Line(own[0].text, 240)).with(when(wordings > 1, fmt.Sprintf("one of %d wordings", wordings)))
		all = append(all, finding{title, own})
	}
	return all
}

// addExtent says which tasks and how many attempts a finding concerns.
func (row *row) addExtent(f finding) {
	row.add("Tasks", words(clip.List(sortedKeys(lo.GroupBy(f.messages, message.taskID)), 3)))
	row.add("Attempts", whole(len(f.messages)))
}

// errors has one row for a cause however many runs it struck.
func (b *board) errors() *table {
	const note = "A provider, sandbox or environment failed, or the run was stopped. Running the experiment again retries these."
	reasons := func(a *attempt) []string { return slices.Repeat([]string{a.reason}, count(a.Status == bench.Error)) }
	return fill(table{ID: "errors", Title: "Errors", Note: note}, findings(reasons, b.runs...), 1, func(row *row, f finding) {
		runs := lo.Uniq(mapped(f.messages, func(m message) *run { return m.run }))
		row.add("Cause", f.title)
		row.add("Runs", words(clip.List(mapped(runs, (*run).numbered), 3)))
		row.addExtent(f)
	})
}

// flags has rows for each run, since they bear on its score.
func (b *board) flags() *table {
	const note = "The grader's reasons to doubt a verdict. A flagged verdict still counts in the score."
	byRun := mapped(b.runs, func(r *run) []finding { return findings((*attempt).flags, r) })
	return fill(table{ID: "flags", Title: "Flags", Note: note}, slices.Concat(byRun...), 1, func(row *row, f finding) {
		row.add("Run", runCell(f.messages[0].run))
		row.add("Flag", f.title)
		row.addExtent(f)
		row.add("Resolved", trouble(lo.CountBy(f.messages, message.resolved)))
	})
}

var (
	// word matches one word of a message. An address, a path or a time is one.
	word = regexp.MustCompile("[^\\s\"'`(){}\\[\\]<>,;=]+")
	// retryHint is a provider's advice, which only some of its refusals carry.
	retryHint = regexp.MustCompile(`\(retry in [^)]*\)`)
	// code matches a word that is the cause, number or not, with those that lead up to it.
	code = regexp.MustCompile(`(^| )((status|(status_?|error_?|exit_?)?code|errno|signal|exit) -?\d{1,3}|` +
		`(http(/[\d.]+)?|error|answered|returned) [45]\d\d|module named \S+)$`)
	// beforeID ends the words that lead up to an id, whatever it looks like.
	beforeID = regexp.MustCompile(`(^|[ _-])(id|uuid|ray|ref|reference|nonce|(request|trace|correlation)id)$`)
	// id matches ids that happen to hold no digit, and paths under temporary folders.
	id = regexp.MustCompile(`^(?i:(req|request|msg|resp|call|gen|chatcmpl|org|trace)[_-][\w-]{6,}|[a-f-]{6,})$|/(tmp|var/folders)/`)
	// companion matches the words that come and go with a date or an amount.
	companion = regexp.MustCompile(`^(mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|am|pm|` +
		`ms|s|[kmgt]i?b|(millisecond|second|minute|hour|day|byte|token|attempt|time)s?|try|tries|retry|retries)$`)
)

// cause returns what is left of a message without the parts that change from one
// occurrence to the next: ids, addresses, times, amounts, and the names of the
// task and the model. Status codes stay, since they tell causes apart.
func cause(message, task, model string) string {
	_, bareModel, _ := strings.Cut(model, ":")
	var kept []string
	var before, last string // the last two words, and the last one
	for _, w := range word.FindAllString(retryHint.ReplaceAllString(message, ""), -1) {
		w = strings.Trim(w, ":.…")
		if w == "" {
			continue
		}
		lower := strings.ToLower(w)
		switch {
		case code.MatchString(before + " " + lower):
			kept = append(kept, lower)
		case beforeID.MatchString(before), varies(w), companion.MatchString(lower), w == model, w == bareModel,
			w == task, slices.Contains(strings.FieldsFunc(w, func(c rune) bool { return c == '/' || c == ':' }), task):
		default:
			kept = append(kept, lower)
		}
		before, last = last+" "+lower, lower
	}
	// A message that was cut off ends sooner the longer its ids were.
	if strings.HasSuffix(message, "…") {
		kept = kept[:min(len(kept), 24)]
	}
	return strings.Join(kept, " ")
}

// varies reports whether w looks like a number or an id rather than a word.
func varies(w string) bool {
	if strings.ContainsFunc(w, unicode.IsDigit) || id.MatchString(w) {
		return true
	}
	// Random letters change case far more often than a name such as NotFoundError.
	changes := 0
	for i := 1; i < len(w); i++ {
		changes += count(unicode.IsLower(rune(w[i-1])) && unicode.IsUpper(rune(w[i])))
	}
	return changes >= 3 && 5*changes > len(w)
}
