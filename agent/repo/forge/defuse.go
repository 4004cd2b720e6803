package forge

import (
	"regexp"
	"strings"
	"unicode"
)

// gap is the zero-width space. Readers do not see it, and a forge finds no name
// or number across it. Code spans would not do: a commit message is not
// Markdown, and a squash makes one of a pull request's body.
const gap = "\u200b"

// Each trigger is something that a forge acts on, with an empty group where a gap stops that.
var (
	anyAt   = regexp.MustCompile(`@()[^\s\x{200b}]`)
	looseAt = regexp.MustCompile(`(?:^|[^A-Za-z0-9])@()[^\s\x{200b}]`) // not that of jest@29

	triggers = []*regexp.Regexp{
		regexp.MustCompile(`[#!]()[0-9]`),
		regexp.MustCompile(`(?i)GH-()[0-9]`),
		regexp.MustCompile(`(?i)/(?:issues|pulls?|discussions)/()[0-9]`),
		// A forge decodes a link before it reads it. A long one is not read to its end here.
		regexp.MustCompile(`(?i):()//(?:\S{0,150}?(?:/issues|/pull|/discussions|%)|\S{150})`),
		regexp.MustCompile(`&()#?\w+;`),
		regexp.MustCompile(`<()[A-Za-z/!?]`),
		regexp.MustCompile(`\]()[(:]`), // a link, an image, or the definition of one
		regexp.MustCompile(`(?i)\[()(?:skip[ -](?:ci|actions)|(?:ci|actions)[ -]skip|no ci)\]`),
		regexp.MustCompile(`(?i)skip-()checks:`),
	}
)

// Defuse returns text from an issue or a model in a form that is safe as a commit
// message or a title. It mentions no person or team, refers to or closes no
// issue, holds no HTML or image, and does not turn off CI. It reads as before,
// since all that is added is a zero-width space in each such place. Control
// characters are removed.
func Defuse(text string) string { return defuse(text, anyAt) }

func defuse(text string, at *regexp.Regexp) string {
	text = separate(printable(text), at)
	for _, trigger := range triggers {
		text = separate(text, trigger)
	}
	return text
}

// separate puts a gap into every match of trigger, also where they overlap.
func separate(text string, trigger *regexp.Regexp) string {
	var b strings.Builder
	for {
		match := trigger.FindStringSubmatchIndex(text)
		if match == nil {
			return b.String() + text
		}
		b.WriteString(text[:match[2]] + gap)
		text = text[match[2]:]
	}
}

// printable returns text as UTF-8 with nothing that steers a terminal or reorders a line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
