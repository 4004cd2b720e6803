package extract

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// A scanner cuts a reply into parts. At each place in the prose it asks the
// readers that start with the byte there. A reader that recognises something
// records it and returns where it ends; otherwise it returns 0.
type scanner struct {
	*reply
	// budget is the number of bytes that may still be read twice, when a reader
	// looks far ahead in vain. Once it is spent, none does: time stays linear.
	budget   int
	nested   bool   // the text is the inside of a fence
	thinking int    // where open reasoning starts, or -1
	opener   string // the tag that opened it, if one did
	channels bool   // a harmony header has been seen
}

// scan cuts the reply into parts, once for whichever extractor then chooses among them.
func scan(in Input) *reply {
	text := strings.TrimPrefix(in.Reply.Message.Text+in.Reply.Overrun, "\ufeff")
	if strings.Count(text, "\n") == strings.Count(text, "\r\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	r := &reply{
		text:     text,
		tools:    newToolbox(in.Tools),
		native:   in.Reply.Message.Calls,
		cutNote:  cutNotes[in.Reply.Finish],
		overran:  in.Reply.Overrun != "",
		chat:     in.Chat,
		calling:  len(in.Reply.Message.Calls) > 0 || in.Reply.Finish == provider.FinishMalformed,
		reasoned: in.Reply.Message.Reasoning != "",
	}
	if len(text) > maxReply {
		return r.refuse(fmt.Sprintf(noteTooLong, maxReply>>20))
	}
	s, start := newScanner(r), 0
	// JSON and some markup read as Python too, and must be left to their readers.
	if code := text[:s.codeEnd(opener{}).bodyEnd]; !starts(strings.TrimSpace(code), "[", "{", "◁", "to=self<|", "to=user<|") && looksLikePython(code) {
		start = len(code) // any marker before this is inside a string
	}
	s.run(start)
	actions := len(r.native)
	for _, p := range r.parts {
		actions += max(len(p.calls), 1)
	}
	if actions > maxParts {
		return r.refuse(fmt.Sprintf(noteTooMany, maxParts))
	}
	return r
}

// A reply past these limits is a model that has fallen into a loop.
const (
	maxReply = 4 << 20
	maxParts = 500 // calls, blocks and attempts at either
)

// refuse leaves r without parts, and with as much text as is worth sending back.
func (r *reply) refuse(note string) *reply {
	r.text, r.parts, r.edits, r.overran, r.refusal = clip.Middle(r.text, 2000), nil, nil, true, note
	return r
}

func newScanner(r *reply) *scanner {
	return &scanner{reply: r, budget: 8*len(r.text) + 4096, thinking: -1}
}

// run reads the text from at to its end.
func (s *scanner) run(at int) {
	for at < len(s.text) && len(s.parts) <= maxParts {
		at = max(s.read(at), at+1)
		if at >= len(s.text) && s.thinking >= 0 {
			at = s.endReasoning()
		}
	}
}

// read asks the readers for the byte at at. Where two share a marker, the order decides.
func (s *scanner) read(at int) int {
	if at == 0 || s.text[at-1] == '\n' {
		if end := s.readLabel(at); end > 0 {
			return end
		}
	}
	switch s.text[at] {
	case '`':
		return firstOf(at, s.readFence, s.readSpan)
	case '~':
		return s.readFence(at)
	case '<':
		return firstOf(at, s.readReasoning, s.readResult, s.readHarmony, s.readPythonTag, s.readToken,
			s.readCodeTag, s.readDialect, s.readWrapper, s.readElement)
	case '[':
		return firstOf(at, s.readReasoning, s.readResult, s.readMistral, s.readCallList, s.readJSON)
	case ']':
		return s.readDialect(at)
	case "◁"[0]:
		return s.readReasoning(at)
	case 't':
		return s.readHarmony(at)
	case '{':
		return s.readJSON(at)
	case 'O':
		if strings.HasPrefix(s.text[at:], "Observation:") && len(s.parts) > 0 {
			return s.add(part{start: at, end: at + 1, observed: certain})
		}
	case 'a':
		return s.readStrippedHarmony(at)
	}
	return 0
}

// firstOf returns the end that the first of readers to recognise something gives, or 0.
func firstOf(at int, readers ...func(int) int) int {
	for _, read := range readers {
		if end := read(at); end > 0 {
			return end
		}
	}
	return 0
}

// add records p and returns where it ends.
func (s *scanner) add(p part) int {
	if p.err != nil && !s.nested { // it may be a draft, and have swallowed the end of the reasoning
		if end := s.closerWithin(p.start, p.end); end > 0 && s.spend(p.end-end) {
			return s.dropReasoning(end)
		}
	}
	s.tools.asCode(&p)
	s.tools.closeString(&p)
	if p.isCalls() || strings.TrimSpace(p.body) != "" || p.observed != 0 || p.open && s.cut() {
		s.parts = append(s.parts, p)
	}
	return p.end
}

// spend takes n bytes from the budget, and reports whether any is left.
func (s *scanner) spend(n int) bool {
	s.budget -= n
	return s.budget > 0
}

// readSpan skips `inline code`, in which a marker is only mentioned.
func (s *scanner) readSpan(at int) int {
	n := runLength(s.text, at)
	rest := head(s.text[at+n:], 400)
	if i := strings.IndexAny(rest, "`\n"); n <= 2 && i >= 0 && rest[i] == '`' && runLength(rest, i) == n {
		return at + n + i + n
	}
	return at + n
}

// startsLine reports whether only indentation precedes at on its line. Reasoning or
// a control token that ends just before counts as a line break.
func (s *scanner) startsLine(at int) bool {
	n, before := len(s.edits), strings.TrimRight(s.text[:at], " \t")
	afterEdit := n > 0 && s.edits[n-1].end <= at && at-s.edits[n-1].end < 64 && isBlank(s.text[s.edits[n-1].end:at])
	return afterEdit || before == "" || before[len(before)-1] == '\n'
}

// rest returns the text from at, without the white space at its start.
func (s *scanner) rest(at int) string { return strings.TrimLeft(s.text[at:], " \t\r\n") }

// skipSpace returns the first place from at that holds no white space.
func (s *scanner) skipSpace(at int) int { return len(s.text) - len(s.rest(at)) }

// follows reports whether one of markers follows at, white space aside.
func (s *scanner) follows(at int, markers ...string) bool { return starts(s.rest(at), markers...) }

// skip moves *at past the first of markers that follows it, white space aside, and
// reports whether one does.
func (s *scanner) skip(at *int, markers ...string) bool {
	marker := prefix(s.rest(*at), markers...)
	if marker != "" {
		*at = s.skipSpace(*at) + len(marker)
	}
	return marker != ""
}

// match applies an anchored pattern to the n bytes from at. The bound keeps a
// pattern that fails from reading far.
func (s *scanner) match(pattern *regexp.Regexp, at, n int) []string {
	return pattern.FindStringSubmatch(head(s.text[at:], n))
}

// atEnd reports whether only white space follows at.
func (s *scanner) atEnd(at int) bool { return s.rest(at) == "" }

// prefix returns the first of markers with which text starts, or "".
func prefix(text string, markers ...string) string {
	for _, m := range markers {
		// Comparing the first bytes spares most markers a call.
		if text != "" && m != "" && text[0] == m[0] && strings.HasPrefix(text, m) {
			return m
		}
	}
	return ""
}

func starts(text string, markers ...string) bool { return prefix(text, markers...) != "" }

func head(text string, n int) string { return text[:min(len(text), n)] }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// lineEnd returns the place of the first line break from at, or the text's end.
func lineEnd(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(text)
}

// lastLine returns what follows the last line break of text.
func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

// runLength counts how often the byte at at repeats from there.
func runLength(text string, at int) int {
	return len(text) - at - len(strings.TrimLeft(text[at:], text[at:at+1]))
}

// isWordByte counts every byte outside ASCII as part of a letter.
func isWordByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= 0x80
}

// word returns the letters, digits and underscores with which text starts.
func word(text string) string {
	n := 0
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return text[:n]
}
