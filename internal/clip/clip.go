// Package clip shortens text and streams, keeping their start and their end.
package clip

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Middle returns text as valid UTF-8 with at most limit bytes of it kept. In
// place of what it drops it says how much that was, earlier cuts included.
func Middle(text string, limit int) string {
	if len(text) > limit {
		head, tail := limit/2, len(text)-(limit-limit/2)
		for i := 0; i < utf8.UTFMax && head > 0 && !utf8.RuneStart(text[head]); i++ {
			head--
		}
		for i := 0; i < utf8.UTFMax && tail < len(text) && !utf8.RuneStart(text[tail]); i++ {
			tail++
		}
		text = fmt.Sprintf(gapFormat, text[:head], fullSize(text[head:tail]), text[tail:])
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

const gapFormat = "%s\n[... %d bytes left out ...]\n%s"

var gap = regexp.MustCompile(`\n\[\.\.\. (\d{1,15}) bytes left out \.\.\.\]\n`)

// fullSize returns the size that text had before anything was left out of it.
func fullSize(text string) int64 {
	size := int64(len(text))
	for _, m := range gap.FindAllStringSubmatch(text, 1000) {
		missing, _ := strconv.ParseInt(m[1], 10, 64) // it is only digits
		size += missing - int64(len(m[0]))
	}
	return size
}

// Line returns text on one line of at most limit characters.
func Line(text string, limit int) string {
	if len(text) > 16*limit {
		text = text[:16*limit]
	}
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:max(limit-1, 0)]) + "…"
}

// List names the first most of names, and says how many more there are.
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Count words n things, or none if n is negative.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(max(n, 0), " ", noun)
}

// maxNotes keeps a reply or a step of many faults from filling the next prompt.
const maxNotes = 8

// Notes appends to notes each of more that it lacks, until there are eight.
func Notes(notes []string, more ...string) []string {
	for _, note := range more {
		if len(notes) < maxNotes && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// WholeRunes returns data without a last character that is incomplete. Bytes that
// are not UTF-8 at all stay.
func WholeRunes(data []byte) []byte {
	for i := max(len(data)-utf8.UTFMax+1, 0); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}
