package extract

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	stringAssignment = regexp.MustCompile(`(?m)^(\w+) *= *[rR]?("""|''')`)
	statementStart   = regexp.MustCompile(`(?m)^(?:(\w+) *= *|[\w#])`)
)

// closeString mends a whole block that puts source in a variable, forgets to close
// the string, and goes on to pass the variable to a tool. That shows where the
// string was meant to end. Where nothing does, Python reports the open string.
func (b toolbox) closeString(p *part) {
	if p.open || p.form == 0 || p.isCalls() || !endsInString(p.body) {
		return
	}
	openers := stringAssignment.FindAllStringSubmatchIndex(p.body, -1)
	if openers == nil {
		return
	}
	m := openers[len(openers)-1]
	before, name, quotes, rest := p.body[:m[4]], p.body[m[2]:m[3]], p.body[m[4]:m[5]], p.body[m[5]:]
	end := b.firstUse(rest, name)
	if end <= 0 || endsInString(before) || !looksLikePython(rest[end:]) {
		return
	}
	other := map[string]string{`"""`: "'''", "'''": `"""`}[quotes]
	text := strings.TrimRight(rest[:end], " \n")
	if strings.Count(text, other)%2 == 1 { // it was closed with the wrong quotes
		text = strings.TrimSuffix(text, other)
	}
	if strings.Contains(text, quotes) { // a docstring
		if quotes = other; strings.Contains(text, quotes) || strings.Contains(text, "\n"+p.body[m[4]:m[5]]) {
			return
		}
	}
	p.body = before + quotes + strings.TrimRight(text, "\n") + "\n" + quotes + "\n" + rest[end:]
	p.notes = append(p.notes, fmt.Sprintf(noteClosedString, name, head(rest[end:lineEnd(rest, end)], 60)))
}

// maxLeadIn bounds the statements that may prepare a call, and keeps the time linear.
const maxLeadIn = 8

// firstUse returns where the first statement of code starts that calls a tool, with
// the comments, imports and assignments that lead up to it. It is -1 unless name is used there.
func (b toolbox) firstUse(code, name string) int {
	starts := statementStart.FindAllStringSubmatchIndex(code, -1)
	statement := func(i int) string {
		if i+1 < len(starts) {
			return code[starts[i][0]:starts[i+1][0]]
		}
		return code[starts[i][0]:]
	}
	i := 0
	for i < len(starts) && (prefix(statement(i), "#", "def ", "async ", "class ") != "" || !calls(statement(i), b.has)) {
		i++
	}
	if i == len(starts) || !mentions(code[starts[i][0]:], name) {
		return -1
	}
	for first := i; i > max(first-maxLeadIn, 0); i-- {
		m := starts[i-1]
		if prefix(code[m[0]:], "#", "import ") == "" && (m[2] < 0 || !mentions(code[starts[i][0]:], code[m[2]:m[3]])) {
			break
		}
	}
	return starts[i][0]
}

func mentions(code, name string) bool {
	for at := 0; at < len(code); at++ {
		w := word(code[at:])
		if at += len(w); w == name {
			return true
		}
	}
	return false
}
