package extract

import (
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/reasoning"
)

var (
	codeTag     = regexp.MustCompile(`^<(code|python|execute(?:_i?python)?)(?: (?:lang(?:uage)?|class)=["'](?:language-)?py(?:thon3?)?["'])?>`)
	codeClosers = []string{"</code>", "<end_code>", "<end_action>", "</python>", "</execute>", "</execute_python>", "</execute_ipython>"}
	annotation  = regexp.MustCompile(`^\w+: *[\w.\[\], |]+ = `)
)

// codeEnd finds the end of Python code: the first marker outside its strings and
// comments. None of the markers is valid Python there.
func (s *scanner) codeEnd(o opener) block {
	for at := o.body; at < len(s.text); {
		rest := s.text[at:]
		if at > 0 && s.text[at-1] == '\n' && strings.HasPrefix(rest, "Observation:") && !annotation.MatchString(head(rest, 80)) {
			return block{at, at, ""}
		}
		switch c := rest[0]; c {
		case '#':
			end := lineEnd(s.text, at)
			if b, ok := s.closerInComment(at, end, o); ok {
				return b
			}
			at = end
		case '"', '\'':
			end, closed := stringEnd(s.text, at)
			if !closed {
				if b, ok := s.closerInString(at, end, o); ok {
					return b
				}
			}
			at = end
		case '`', '~':
			n := runLength(s.text, at)
			if n >= 3 && (c == '`' || strings.HasPrefix(o.marker, "~") && s.startsLine(at)) {
				if s.opensNext(at, word(rest[n:])) {
					return block{at, at, ""}
				}
				return block{at, at + n, rest[:n]}
			}
			if c == '`' && s.startsLine(at) && isBlank(rest[n:lineEnd(rest, 0)]) {
				return block{at, at + n, rest[:n]}
			}
			at += n
		case '<', '[', "◁"[0]:
			if closer := prefix(rest, codeClosers...); closer != "" {
				return s.mismatched(block{at, at + len(closer), closer}, o)
			}
			if reasoning.Closer(rest, "")+prefix(rest, resultOpeners...)+prefix(rest, endTokens...) != "" {
				return block{at, at, ""}
			}
			at++
		default:
			at++
		}
	}
	return block{len(s.text), len(s.text), ""}
}

// opensNext reports whether the fence at at, which tag follows, opens another
// block. Otherwise it closes this one, and tag is the first word of the prose.
func (s *scanner) opensNext(at int, tag string) bool {
	next, ok := s.readOpener(at)
	return ok && tag != "" && (next.lang == "python" || tag == strings.ToLower(tag) && next.lang == canonicalLanguage(tag) && next.tagOnly)
}

// mismatched takes in the fence's own closer if it follows another end marker.
func (s *scanner) mismatched(b block, o opener) block {
	if end, ok := s.skip(b.end, o.marker); ok && o.marker != "" && word(s.text[end:]) == "" {
		b.end, b.closer = end, o.marker
	}
	return b
}

// closerInComment accepts a closer at the end of a comment if no code follows.
func (s *scanner) closerInComment(start, end int, o opener) (block, bool) {
	comment := strings.TrimRight(s.text[start:end], " \t\r")
	if o.marker == "" || !strings.HasSuffix(comment, o.marker) || strings.Count(comment, o.marker) > 1 || !s.spend(0) {
		return block{}, false
	}
	next := strings.Index(s.text[end:], o.marker)
	if next >= 0 && word(s.text[end+next+len(o.marker):]) == "" {
		s.spend(next)
		return block{}, false
	}
	return block{start + len(comment) - len(o.marker), start + len(comment), o.marker}, true
}

// closerInString ends the block at a closer inside a string that never ends, so
// that Python can tell the model about that string.
func (s *scanner) closerInString(start, end int, o opener) (block, bool) {
	i := strings.Index(s.text[start:end], o.marker)
	if o.marker == "" || i < 0 || end < len(s.text) && !isBlank(s.text[start+i+len(o.marker):end]) {
		return block{}, false
	}
	if s.cut && end == len(s.text) || !s.spend(end-start) {
		return block{}, false // the fence is part of a string that the limit cut
	}
	return block{start + i, start + i + len(o.marker), o.marker}, true
}

// stringEnd returns the place after the Python string that starts at at. One
// that is not closed ends with its line or, if triple-quoted, with the text.
func stringEnd(text string, at int) (end int, closed bool) {
	quote := text[at : at+1]
	if triple := prefix(text[at:], `"""`, "'''"); triple != "" {
		quote = triple
	}
	for i := at + len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '\n' && len(quote) == 1:
			return i, false
		case text[i] == quote[0] && strings.HasPrefix(text[i:], quote):
			return i + len(quote), true
		}
	}
	return len(text), false
}

// endsInString reports whether code leaves a triple-quoted string open.
func endsInString(code string) bool {
	for at := 0; at < len(code); at++ {
		switch code[at] {
		case '#':
			at = lineEnd(code, at)
		case '"', '\'':
			end, closed := stringEnd(code, at)
			if !closed && prefix(code[at:], `"""`, "'''") != "" {
				return true
			}
			at = end - 1
		}
	}
	return false
}

func (s *scanner) readCodeTag(at int) int {
	if prefix(s.text[at:], "<code", "<python", "<execute") == "" {
		return 0
	}
	m := codeTag.FindStringSubmatch(head(s.text[at:], 64))
	if m == nil || s.budget <= 0 {
		return 0
	}
	o := opener{marker: "</" + m[1] + ">", body: at + len(m[0])}
	if _, fenced := s.skip(o.body, "```"); fenced {
		return s.fenceInTag(at, s.skipSpace(o.body))
	}
	b := s.codeEnd(o)
	p := part{start: at, end: b.end, form: formCodeTag, body: s.text[o.body:b.bodyEnd], open: b.closer == "" && s.atEnd(b.end)}
	if b.closer == "" {
		p.body = trimEndMarker(p.body, "python")
	}
	ownLine := isBlank(p.body[:lineEnd(p.body, 0)])
	p.body = tidyCode(p.body, 0)
	rest := head(s.text[b.end:], 80)
	alone := isBlank(rest[:lineEnd(rest, 0)]) || rest[0] == '<'
	if meant := ownLine || alone && (s.startsLine(at) || looksLikePython(p.body)); !meant {
		s.spend(b.end - at)
		return 0 // HTML's inline code, or a mention of the tag
	}
	if b.closer != o.marker {
		p.notes = append(p.notes, noteUnclosed)
	}
	return s.add(p)
}

// fenceInTag reads a fence that a code tag wraps, as either form.
func (s *scanner) fenceInTag(tag, fence int) int {
	n := len(s.parts)
	end := s.readFence(fence)
	if len(s.parts) > n {
		p := &s.parts[n]
		if p.start = tag; p.form == formFence {
			p.form |= formCodeTag
		}
	}
	return end
}

// stripPrompts turns an interactive session into its statements.
func (p *part) stripPrompts() {
	if !strings.HasPrefix(p.body, ">>> ") {
		return
	}
	var code strings.Builder
	for line := range strings.Lines(p.body) {
		if prompt := prefix(line, ">>> ", "... "); prompt != "" {
			code.WriteString(line[len(prompt):])
		}
	}
	p.body, p.rank, p.notes = strings.TrimSpace(code.String()), guessed, append(p.notes, notePrompts)
}
