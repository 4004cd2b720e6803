// Package markup turns untrusted text into HTML: Markdown, source code and patches.
//
// Whatever the input holds, the output has only the elements that this package writes. It
// loads nothing, and links only where the caller says.
package markup

import (
	"fmt"
	"html/template"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"

	"github.com/agentsmith/agentsmith/internal/show"
)

// patience is how long one text is highlighted for. The rest of it stays plain, since the
// lexers backtrack, and a minified or crafted file could keep one busy for minutes.
const patience = 400 * time.Millisecond

// A Line is one line of source, without its end.
type Line struct {
	Number int
	HTML   template.HTML
}

// Lines highlights source in the language of a file's name, and numbers its lines from first.
func Lines(name, source string, first int) (lines []Line) {
	for i, html := range highlight(lexers.Match(path.Base(name)), source, time.Now().Add(patience)) {
		lines = append(lines, Line{first + i, html})
	}
	return lines
}

// Code highlights source in a language such as "python", for a pre element.
func Code(language, source string) template.HTML {
	return join(highlight(lexers.Get(language), source, time.Now().Add(patience)))
}

func join(lines []template.HTML) template.HTML {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(string(line) + "\n")
	}
	return template.HTML(b.String())
}

var invisible = regexp.MustCompile(`\p{Cf}`)

// highlight returns the lines of source. The lexer may be nil.
func highlight(lexer chroma.Lexer, source string, deadline time.Time) []template.HTML {
	// Characters that hide or reorder text would let code read otherwise than it runs.
	rest := show.Plain(invisible.ReplaceAllStringFunc(source, func(char string) string { return fmt.Sprintf("⟨%U⟩", []rune(char)[0]) }))
	if rest == "" {
		return nil
	}
	rest = strings.TrimSuffix(rest, "\n") + "\n"
	var b strings.Builder
	if lexer != nil && time.Now().Before(deadline) {
		tokens, err := lexer.Tokenise(nil, rest)
		for err == nil && time.Now().Before(deadline) {
			token := tokens()
			if token == chroma.EOF || !strings.HasPrefix(rest, token.Value) { // what is shown must be the source, whatever a lexer does
				break
			}
			rest = rest[len(token.Value):]
			writeSpan(&b, classOf(token.Type), token.Value)
		}
	}
	writeSpan(&b, "", rest)
	var lines []template.HTML
	for line := range strings.Lines(b.String()) {
		lines = append(lines, template.HTML(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// writeSpan ends each span with its line, so that lines can be parted.
func writeSpan(b *strings.Builder, class, text string) {
	for line := range strings.Lines(text) {
		body, ended := strings.CutSuffix(line, "\n")
		body = template.HTMLEscapeString(body)
		if class != "" && strings.TrimSpace(body) != "" {
			body = `<span class="` + class + `">` + body + "</span>"
		}
		b.WriteString(body)
		if ended {
			b.WriteByte('\n')
		}
	}
}

// classOf sorts chroma's many kinds into the few that the style sheet colours.
func classOf(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord, t == chroma.NameTag:
		return "k"
	case t.InSubCategory(chroma.LiteralString):
		return "s"
	case t.InSubCategory(chroma.LiteralNumber), t == chroma.NameBuiltin, t == chroma.NameAttribute:
		return "n"
	case t.InCategory(chroma.Comment):
		return "c"
	case t == chroma.NameFunction, t == chroma.NameFunctionMagic, t == chroma.NameClass, t == chroma.NameDecorator, t == chroma.GenericHeading:
		return "f"
	}
	return ""
}
