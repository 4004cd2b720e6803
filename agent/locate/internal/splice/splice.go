// Package splice replaces one definition in a source file, and leaves every
// other byte as it is.
package splice

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

const bom = "\uFEFF"

// A Target is a definition in a file.
type Target struct {
	Path, Name string
	// Line tells it from others of its name: it is the nearest to this line.
	Line int
}

// Source returns the lines of the definition in text.
func (t Target) Source(ctx context.Context, text string) (string, error) {
	_, source, _, err := t.cut(t.parse(ctx, text))
	return source, err
}

// Replace returns text with code in place of the definition, indented like it
// and with the file's line ends. It refuses code that breaks the file's syntax
// or no longer defines the name.
func (t Target) Replace(ctx context.Context, text, code string) (string, error) {
	old := t.parse(ctx, text)
	before, source, after, err := t.cut(old)
	if err != nil {
		return "", err
	}
	lines := fit(code, Indent(source), before)
	end := "\n"
	if strings.Contains(source, "\r\n") || strings.HasSuffix(before, "\r\n") {
		end = "\r\n"
	}
	changed := before + strings.Join(lines, end) + source[len(strings.TrimRight(source, "\r\n")):] + after
	if strings.HasPrefix(text, bom) {
		changed = bom + changed
	}
	now := t.parse(ctx, changed)
	if now.Broken && !old.Broken {
		return "", fmt.Errorf("the new %s has a syntax error", t.Name)
	}
	if _, _, _, err := t.cut(now); err != nil {
		return "", fmt.Errorf("the new code does not define %s", t.Name)
	}
	return changed, nil
}

func (t Target) parse(ctx context.Context, text string) *parse.File {
	var p parse.Parser
	defer p.Close()
	return p.Parse(ctx, parse.LanguageOf(t.Path), strings.TrimPrefix(text, bom))
}

// cut splits a file's text around the definition.
func (t Target) cut(f *parse.File) (before, source, after string, err error) {
	var found *parse.Symbol
	distance := func(s *parse.Symbol) int { return max(s.Start-t.Line, t.Line-s.Start) }
	for i := range f.Symbols[1:] {
		if s := &f.Symbols[1+i]; s.Name == t.Name && (found == nil || distance(s) < distance(found)) {
			found = s
		}
	}
	if found == nil {
		return "", "", "", fmt.Errorf("%s does not define %s", t.Path, t.Name)
	}
	start, end := f.Span(found)
	if !utf8.ValidString(f.Text[start:end]) {
		return "", "", "", errors.New(t.Name + " is not UTF-8, and a rewrite would damage it")
	}
	return f.Text[:start], f.Text[start:end], f.Text[end:], nil
}

// fit returns the lines of code at the given indentation, less the comments at
// its head that already end the text before it.
func fit(code, margin, before string) []string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(code, "\r\n", "\n"), " \t\n"), "\n")
	for len(lines) > 1 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	have := Indent(lines[0])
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

// Indent returns the spaces and tabs with which text starts.
func Indent(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }
