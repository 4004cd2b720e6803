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
			if comment := strings.TrimRight(s.text[at:end], " \t\r"); s.endsWithCloser(comment, end, o.marker) {
				return block{at + len(comment) - len(o.marker), at + len(comment), o.marker}
			}
			at = end
		case '"', '\'':
			end, closed := stringEnd(s.text, at)
			if !closed && s.holdsCloser(at, end, o.marker) {
				at += strings.Index(rest, o.marker)
				return block{at, at + len(o.marker), o.marker}
			}
			at = end
		case '`', '~':
			n := runLength(s.text, at)
			fence := n >= 3 && (c == '`' || strings.HasPrefix(o.marker, "~") && s.startsLine(at))
			if fence && s.opensNext(at, word(rest[n:])) {
				return block{at, at, ""}
			}
			// Too few backticks will do if they have a line to themselves.
			if fence || c == '`' && s.startsLine(at) && isBlank(rest[n:lineEnd(rest, 0)]) {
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
	if end := b.end; s.skip(&end, o.marker) && word(s.text[end:]) == "" {
		b.end, b.closer = end, o.marker
	}
	return b
}

// endsWithCloser reports whether the block ends with a comment whose line ends at
// end. It does if the comment ends in the marker, and no other closer follows.
func (s *scanner) endsWithCloser(comment string, end int, marker string) bool {
	if marker == "" || !strings.HasSuffix(comment, marker) || strings.Count(comment, marker) > 1 || s.budget <= 0 {
		return false
	}
	next := strings.Index(s.text[end:], marker)
	if next >= 0 && word(s.text[end+next+len(marker):]) == "" {
		s.spend(next)
		return false
	}
	return true
}

// holdsCloser reports whether the block ends inside the unclosed string from start
// to end. Ending it there lets Python tell the model about that string. But a
// fence in a string that the limit cut is part of it.
func (s *scanner) holdsCloser(start, end int, marker string) bool {
	_, after, found := strings.Cut(s.text[start:end], marker)
	last := end == len(s.text)
	return marker != "" && found && (last && !s.cut() || !last && isBlank(after)) && s.spend(end-start)
}

// readCodeTag reads Python between <code> and </code>, or their kin.
func (s *scanner) readCodeTag(at int) int {
	if !starts(s.text[at:], "<code", "<python", "<execute") { // spares most tags the pattern
		return 0
	}
	m := s.match(codeTag, at, 64)
	if m == nil || s.budget <= 0 {
		return 0
	}
	o := opener{marker: "</" + m[1] + ">", lang: "python", body: at + len(m[0])}
	if s.follows(o.body, "```") {
		return s.fenceInTag(at, s.skipSpace(o.body))
	}
	b := s.codeEnd(o)
	p := s.blockPart(at, o, b)
	ownLine := isBlank(p.body[:lineEnd(p.body, 0)])
	p.form, p.body = formCodeTag, tidyCode(p.body, 0)
	rest := head(s.text[b.end:], 80)
	alone := isBlank(rest[:lineEnd(rest, 0)]) || rest[0] == '<'
	if meant := ownLine || alone && (s.startsLine(at) || looksLikePython(p.body)); !meant {
		s.spend(b.end - at)
		return 0 // HTML's inline code, or a mention of the tag
	}
	return s.add(p)
}

// fenceInTag reads a fence that a code tag wraps, as either form.
func (s *scanner) fenceInTag(tag, fence int) int {
	n := len(s.parts)
	end := s.readFence(fence)
	if len(s.parts) > n {
		s.parts[n].start = tag
		if s.parts[n].form == formFence {
			s.parts[n].form |= formCodeTag
		}
	}
	return end
}
