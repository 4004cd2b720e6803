package locate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// A splitFile is a file's text, cut around the lines of one definition.
type splitFile struct {
	before, source, after string
	broken                bool // the file has a syntax error
}

// splitAt finds s in text, which may have changed since it was indexed: of the
// definitions of that name it takes the nearest. It sets broken even if it fails.
func splitAt(ctx context.Context, text string, s Symbol) (splitFile, error) {
	f := parse.Parse(ctx, parse.LanguageOf(s.Path), strings.TrimPrefix(text, "\uFEFF"))
	named := slices.DeleteFunc(f.Symbols[1:], func(other parse.Symbol) bool { return other.Name != s.Name })
	if len(named) == 0 {
		return splitFile{broken: f.Broken}, fmt.Errorf("%s does not define %s", s.Path, s.Name)
	}
	distance := func(other parse.Symbol) int { return max(other.Start-s.StartLine, s.StartLine-other.Start) }
	nearest := slices.MinFunc(named, func(a, b parse.Symbol) int { return distance(a) - distance(b) })
	start, end := f.Span(&nearest)
	if !utf8.ValidString(f.Text[start:end]) {
		return splitFile{broken: f.Broken}, errors.New(s.Name + " is not UTF-8, and a rewrite would damage it")
	}
	mark := len(text) - len(f.Text) // of byte order, which stays at the start
	return splitFile{text[:mark+start], f.Text[start:end], f.Text[end:], f.Broken}, nil
}

// splice returns text with code in place of the definition s, indented like it
// and with the file's line ends. Every other byte stays as it is. It refuses code
// that breaks the file's syntax or no longer defines the name.
func splice(ctx context.Context, text string, s Symbol, code string) (string, error) {
	old, err := splitAt(ctx, text, s)
	if err != nil {
		return "", err
	}
	end := "\n"
	if strings.Contains(old.source, "\r\n") || strings.HasSuffix(old.before, "\r\n") {
		end = "\r\n"
	}
	lines := reindent(code, indentOf(old.source), old.before)
	changed := old.before + strings.Join(lines, end) + old.source[len(strings.TrimRight(old.source, "\r\n")):] + old.after
	switch now, err := splitAt(ctx, changed, s); {
	case now.broken && !old.broken:
		return "", fmt.Errorf("the new %s has a syntax error", s.Name)
	case err != nil:
		return "", fmt.Errorf("the new code does not define %s", s.Name)
	}
	return changed, nil
}

// reindent returns the lines of code at the given indentation, less the comments at
// its head that already end the text before it.
func reindent(code, margin, before string) []string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(code, "\r\n", "\n"), " \t\n"), "\n")
	for len(lines) > 1 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	have := indentOf(lines[0])
	for i, line := range lines {
		if rest, ok := strings.CutPrefix(line, have); ok && line != "" {
			lines[i] = margin + rest
		}
	}
	comments := 0
	for comments < len(lines)-1 && strings.IndexAny(strings.TrimSpace(lines[comments]), "#/") == 0 {
		comments++
	}
	if strings.HasSuffix(strings.ReplaceAll(before, "\r\n", "\n"), strings.Join(lines[:comments], "\n")+"\n") {
		return lines[comments:]
	}
	return lines
}

// indentOf returns the spaces and tabs with which text starts.
func indentOf(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }
