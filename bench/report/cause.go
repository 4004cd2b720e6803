package report

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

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
