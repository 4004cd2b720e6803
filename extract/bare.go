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
	start, end := 0, len(r.text)
	for _, e := range r.edits {
		if isBlank(r.text[start:e.start]) {
			start = e.end
		} else if e.start < end {
			end = e.start
			break
		}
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

func (r *reply) bareLines(start, end int) (part, bool) {
	labelled := true
	for tries := 0; tries <= maxProseLines && start < end; tries++ {
		if code := trimEndMarker(r.text[start:end], ""); looksLikePython(code) && (labelled || r.tools.usedIn(code)) {
			return part{start: start, body: tidyCode(code, 0), notes: []string{noteBare}}, true
		}
		line := r.text[start:lineEnd(r.text, start)]
		if looksLikePython(line) || prefix(line, "def ", "for ", "if ", "while ", "class ", "with ", "try:", " ", "\t") != "" {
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
		sentence, code := text[strings.LastIndexByte(text[:m[4]], '\n')+1:m[4]], strings.TrimSpace(text[m[4]:])
		isProse := strings.Contains(sentence, " ") && indentOf(sentence) == 0 && !isKeyword(word(sentence)) && !strings.ContainsAny(sentence, "=#")
		announced := text[m[2]:m[3]] == ":" || intent.MatchString(sentence) && !hedge.MatchString(sentence)
		if !isProse || !announced || !r.tools.usedIn(text[m[4]:m[1]]) || !calls(code, r.tools.has) || !looksLikePython(code) {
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

// looksLikePython reports whether text reads as Python that does something. It
// is no parser: prose gives itself away by two operands in a row, a stray sign or
// a label, and data by holding no call, assignment, import or definition.
func looksLikePython(text string) bool {
	var depth int
	var acts, operand, compound bool // operand: the last token ended one
	first := true                    // no token of the statement has been seen
	for at := 0; at < len(text); {
		c, end := text[at], at+1
		wasOperand, wasFirst := operand, first
		operand, first = false, false
		switch {
		case c == ' ' || c == '\t' || c == '\r':
			operand, first = wasOperand, wasFirst
		case c == '\n' && depth > 0:
			operand = wasOperand
		case c == '\n' || c == ';':
			if last := strings.TrimRight(text[:at], "\r"); c == '\n' && endsSentence(last) && !wasFirst {
				return false
			}
			first, compound = true, false
		case c == '\\' && prefix(text[end:], "\n", "\r\n") != "":
			end, operand = lineEnd(text, at)+1, wasOperand
		case c == '#':
			end, operand, first = lineEnd(text, at), wasOperand, depth == 0
		case c == '"' || c == '\'':
			if end, operand = stringEnd(text, at); !operand {
				return false
			}
		case isWordByte(c):
			w := word(text[at:])
			end = at + len(w)
			switch soft := wasFirst && (w == "match" || w == "case" || w == "type") && prefix(text[end:], " ") != ""; {
			case isKeyword(w) || soft:
				compound = true
				acts = acts || wasFirst && (w == "import" || w == "from" || w == "def" || w == "class" || w == "assert")
			case wasOperand:
				return false
			case prefix(text[end:], `"`, "'") != "":
				if len(w) > 2 || strings.Trim(w, "rbfuRBFU") != "" {
					return false
				}
			default:
				operand = true
			}
		case c == '(' || c == '[' || c == '{':
			depth++
			acts = acts || c == '(' && wasOperand && text[at-1] != ' '
		case c == ')' || c == ']' || c == '}':
			if depth, operand = depth-1, true; depth < 0 {
				return false
			}
		case c == '=':
			if prefix(text[end:], "=") != "" {
				end++
			} else if depth == 0 && at > 0 && !strings.Contains("<>!", text[at-1:at]) {
				acts = true
			}
		case c == ':' && depth == 0 && !compound:
			line := text[max(at-80, 0):min(at+80, len(text))]
			if !annotation.MatchString(strings.TrimLeft(line[strings.LastIndexByte(line[:min(at, 80)], '\n')+1:], " \t")) && !indented(text, at) {
				return false
			}
		case c == '!' && prefix(text[end:], "=") == "", c == '$', c == '?', c == '`', c == '\\',
			wasFirst && c != '@' && c != '.' && c != '*', c == '*' && wasFirst && prefix(text[end:], " ", "*") != "":
			return false
		}
		at = end
	}
	return acts && depth == 0 && (first || !endsSentence(strings.TrimRight(text, " \t\r")))
}

// indented reports whether the short line that holds at is indented, as the
// field of a class is.
func indented(text string, at int) bool {
	before := text[max(at-80, 0):at]
	i := strings.LastIndexByte(before, '\n')
	return i >= 0 && indentOf(before[i+1:]) > 0
}

// endsSentence reports whether text ends in a full stop that no number or
// ellipsis explains.
func endsSentence(text string) bool {
	n := len(text)
	return n > 1 && text[n-1] == '.' && text[n-2] != '.' && (text[n-2] < '0' || text[n-2] > '9')
}

func isKeyword(w string) bool {
	switch w {
	case "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif", "else", "except", "finally", "for",
		"from", "global", "if", "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}
