// Package tokens estimates token counts without a vocabulary.
package tokens

import (
	"unicode"
	"unicode/utf8"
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
