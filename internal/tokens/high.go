package tokens

import (
	"unicode"
	"unicode/utf8"
)

// High guesses like [Estimate], but errs on the high side, for a limit that must
// not be passed. It counts as the small vocabularies do, with a token for each
// digit, and is typically 10 to 40% over for prose and code. Random letters, as in
// base64, need more.
func High(text string) int {
	total, run, last := 0, 0, other
	var before rune
	for _, r := range text {
		k := kindOf(r)
		if k == letter && r >= utf8.RuneSelf {
			k = digit // it too may take a token of its own
		}
		if k != last || k == letter && unicode.IsUpper(r) && (unicode.IsLower(before) || run >= 2) {
			total += highCost(last, run)
			if last == space && (k == digit || k == newline) {
				total++ // these take no space with them
			}
			run, last = 0, k
		}
		run, before = run+1, r
	}
	return total + highCost(last, run)
}

func highCost(k kind, n int) int {
	switch k {
	case letter:
		return (n + 5) / 6
	case space:
		return (n + 6) / 8
	case other:
		return (2*n + 2) / 3
	case wide:
		return (3*n + 1) / 2
	default:
		return n
	}
}
