package extract

import (
	"fmt"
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
	nested   bool // the text is the inside of a fence
	thinking int  // where open reasoning starts, or -1
	channels bool // a harmony header has been seen
}

func scan(in Input) *reply {
	text := strings.TrimPrefix(in.Reply.Message.Text+in.Reply.Overrun, "\ufeff")
	if strings.Count(text, "\n") == strings.Count(text, "\r\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	r := &reply{
		text:     text,
		tools:    newToolbox(in.Tools),
		withheld: in.Reply.Finish == provider.FinishFilter,
		cut:      in.Reply.Finish == provider.FinishLength || in.Reply.Finish == provider.FinishFilter,
		overran:  in.Reply.Overrun != "",
		reasoned: in.Reply.Message.Reasoning != "",
	}
	if len(text) > maxReply {
		return r.refuse(fmt.Sprintf(noteTooLong, maxReply>>20))
	}
	s, start := newScanner(r), 0
	if code := text[:s.codeEnd(opener{}).bodyEnd]; prefix(strings.TrimSpace(code), "[", "{", "◁", "to=self<|", "to=user<|") == "" && looksLikePython(code) {
		start = len(code) // any marker before this is inside a string
	}
	s.run(start)
	actions := len(in.Reply.Message.Calls)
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

func (s *scanner) run(at int) {
	for ; at < len(s.text); at = s.endReasoning() {
		for at < len(s.text) {
			if len(s.parts) > maxParts {
				return
			}
			at = max(s.read(at), at+1)
		}
	}
}

func (s *scanner) read(at int) int {
	if at == 0 || s.text[at-1] == '\n' {
		if end := s.readLabel(at); end > 0 {
			return end
		}
	}
	switch s.text[at] {
	case '`', '~':
		return firstOf(at, s.readFence, s.readSpan)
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
	if p.isCalls() || strings.TrimSpace(p.body) != "" || p.observed != 0 || p.open && s.cut {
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
	if s.text[at] != '`' {
		return 0
	}
	n := runLength(s.text, at)
	if n > 2 {
		return at + n
	}
	rest := head(s.text[at+n:], 400)
	if i := strings.IndexAny(rest, "`\n"); i >= 0 && rest[i] == '`' && runLength(rest, i) == n {
		return at + n + i + n
	}
	return at + n
}

// startsLine reports whether only indentation precedes at on its line.
func (s *scanner) startsLine(at int) bool {
	if n := len(s.edits); n > 0 && s.edits[n-1].end <= at && isBlank(s.text[s.edits[n-1].end:min(at, s.edits[n-1].end+64)]) && at-s.edits[n-1].end < 64 {
		return true
	}
	before := strings.TrimRight(s.text[:at], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// skipSpace returns the first place from at that holds no white space.
func (s *scanner) skipSpace(at int) int {
	return len(s.text) - len(strings.TrimLeft(s.text[at:], " \t\r\n"))
}

// skip returns the place after the first of markers that follows at, white
// space aside, or at itself if none does.
func (s *scanner) skip(at int, markers ...string) (int, bool) {
	next := s.skipSpace(at)
	if m := prefix(s.text[next:], markers...); m != "" {
		return next + len(m), true
	}
	return at, false
}

// atEnd reports whether only white space follows at.
func (s *scanner) atEnd(at int) bool { return s.skipSpace(at) == len(s.text) }

// prefix returns the first of markers with which text starts, or "".
func prefix(text string, markers ...string) string {
	for _, m := range markers {
		if strings.HasPrefix(text, m) {
			return m
		}
	}
	return ""
}

func head(text string, n int) string { return text[:min(len(text), n)] }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// lineEnd returns the place of the first line break from at, or the text's end.
func lineEnd(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(text)
}

// runLength counts how often the byte at at repeats from there.
func runLength(text string, at int) int {
	n := 1
	for at+n < len(text) && text[at+n] == text[at] {
		n++
	}
	return n
}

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
