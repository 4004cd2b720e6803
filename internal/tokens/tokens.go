// Package tokens estimates token counts without a vocabulary.
package tokens

import (
	"unicode"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/provider"
)

// PerMessage is what a chat template adds around each message.
const PerMessage = 4

// Estimate guesses how many tokens a byte-pair vocabulary needs for text.
func Estimate(text string) int {
	total, run, last := 0, 0, other
	for _, r := range text {
		k := kindOf(r)
		if k != last {
			total += cost(last, run)
			run, last = 0, k
		}
		run++
	}
	return total + cost(last, run)
}

type kind int

const (
	other kind = iota
	letter
	digit
	space
	newline
	wide
)

func kindOf(r rune) kind {
	switch {
	case r == '\n':
		return newline
	case r >= 0x800:
		return wide
	case unicode.IsLetter(r) || r >= utf8.RuneSelf:
		return letter
	case unicode.IsDigit(r):
		return digit
	case unicode.IsSpace(r):
		return space
	}
	return other
}

// cost is the number of tokens in a run of n characters of one kind.
func cost(k kind, n int) int {
	switch k {
	case letter:
		return (n + 7) / 8
	case space:
		return (n + 14) / 16 // a single space joins the next word
	case newline, other, digit:
		return (n + 1) / 2
	default:
		return n
	}
}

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

// highCost is cost for [High].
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

// Input estimates the size of a request.
func Input(req provider.Request) int {
	n := 0
	for _, m := range req.Messages {
		m.Reasoning = "" // rarely sent back
		n += PerMessage + Output(m)
	}
	for _, t := range req.Tools {
		n += Estimate(t.Name) + Estimate(t.Description) + Estimate(string(t.Schema))
	}
	return n
}

// Output estimates what it took to write m, its reasoning included.
func Output(m provider.Message) int {
	n := Estimate(m.Text) + Estimate(m.Reasoning)
	for _, c := range m.Calls {
		n += Estimate(c.Name) + Estimate(string(c.Args))
	}
	return n
}
