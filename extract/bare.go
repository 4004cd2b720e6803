package extract

import (
	"regexp"
	"slices"
	"strings"
)

// maxProseLines is how many lines of prose may precede code without a fence.
const maxProseLines = 8

// findBare adds a part for code without a marker, if no other action comes
// first. The code must run to the end of the reply or to an observation.
// After prose it counts only below a "Code:" label, or if it prints or uses a tool.
func (r *reply) findBare() {
	// The code must lie in the first stretch of text that reasoning and tokens leave.
	start, end := 0, len(r.text)
	for _, e := range r.edits {
		if !isBlank(r.text[start:e.start]) {
			end = e.start
			break
		}
		start = e.end
	}
	next := slices.IndexFunc(r.parts, func(p part) bool { return p.observed == certain && p.start > start && p.start < end })
	if next >= 0 {
		end = r.parts[next].start
	}
	if slices.ContainsFunc(r.parts, func(p part) bool {
		return (next < 0 || p.start < end) && (p.form != 0 && p.rank < lastResort || p.fenced)
	}) {
		return
	}
	p, ok := r.bareLines(start, end)
	if !ok {
		p, ok = r.glued(start, end)
	}
	if ok {
		p.form, p.rank, p.end, p.open = formBare, guessed, end, end == len(r.text)
		at, _ := slices.BinarySearchFunc(r.parts, p.start, func(p part, start int) int { return p.start - start })
		r.parts = slices.Insert(r.parts, at, p)
	}
}

// bareLines finds code that starts a line and runs to end, after a few lines of prose.
func (r *reply) bareLines(start, end int) (part, bool) {
	labelled := true
	for tries := 0; tries <= maxProseLines && start < end; tries++ {
		if code := trimEndMarker(r.text[start:end], ""); looksLikePython(code) && (labelled || r.tools.usedIn(code)) {
			return part{start: start, body: tidyCode(code, 0), notes: []string{noteBare}}, true
		}
		line := r.text[start:lineEnd(r.text, start)]
		if looksLikePython(line) || starts(line, "def ", "for ", "if ", "while ", "class ", "with ", "try:", " ", "\t") {
			break // code has begun, and a tail of it must not run alone
		}
		labelled = actionLabel.MatchString(head(strings.TrimSpace(line), 16))
		start += len(line) + 1
	}
	return part{}, false
}

var (
	gluedCall = regexp.MustCompile(`[\pL)]([.!]|: ?)(\w+)\(`)
	intent    = regexp.MustCompile(`(?i)(?:^|[.!:] )(?:(?:now|next|first),? )?(?:let me|let's|I'll|I will|I need to) `)
	hedge     = regexp.MustCompile(`(?i)\b(?:not|never|if|once|after|later|then)\b|n't`)
)

// glued finds a call of a tool that a sentence runs into, as in `Let me look:f()`,
// and that nothing follows. Such text is left when a server drops a call's markup.
// Unless it sticks to a colon, which no prose does, the sentence must announce it.
func (r *reply) glued(start, end int) (part, bool) {
	text := trimEndMarker(r.text[start:end], "")
	for _, m := range gluedCall.FindAllStringSubmatchIndex(text, maxProseLines) {
		sentence, code := lastLine(text[:m[4]]), strings.TrimSpace(text[m[4]:])
		isProse := strings.Contains(sentence, " ") && indentOf(sentence) == 0 && !isKeyword(word(sentence)) && !strings.ContainsAny(sentence, "=#")
		announced := text[m[2]:m[3]] == ":" || intent.MatchString(sentence) && !hedge.MatchString(sentence)
		if !isProse || !announced || !r.tools.usedIn(text[m[4]:m[1]]) || !r.tools.calledIn(code) || !looksLikePython(code) {
			continue
		}
		p := part{start: start + m[4], notes: []string{noteGlued}}
		if s := newScanner(&reply{text: code, tools: r.tools}); !s.readPythonCall(&p, 0) || p.end < len(code) {
			p.calls, p.body = nil, code
		}
		return p, true
	}
	return part{}, false
}
