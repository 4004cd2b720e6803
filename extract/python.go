package extract

import (
	"fmt"
	"regexp"
	"strings"
)

// stringEnd returns the place after the Python string that starts at at. One
// that is not closed ends with its line or, if triple-quoted, with the text.
func stringEnd(text string, at int) (end int, closed bool) {
	quote := prefix(text[at:], quotationMarks...)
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
			if !closed && starts(code[at:], `"""`, "'''") {
				return true
			}
			at = end - 1
		}
	}
	return false
}

// looksLikePython reports whether text reads as Python that does something. It
// is no parser: prose gives itself away by two operands in a row, a stray sign or
// a label, and data by holding no call, assignment, import or definition.
func looksLikePython(text string) bool {
	var depth int
	// acts: the text does something. operand: the last token ended one. compound: a
	// keyword has been seen in this statement, so a colon may end it.
	var acts, operand, compound bool
	first := true // no token of the statement has been seen
	for at := 0; at < len(text); {
		c, end := text[at], at+1
		wasOperand, wasFirst := operand, first
		operand, first = false, false
		switch {
		case c == ' ' || c == '\t' || c == '\r':
			operand, first = wasOperand, wasFirst
		case c == '\n' && depth > 0:
			operand = wasOperand
		case c == '\n' && !wasFirst && endsSentence(strings.TrimRight(text[:at], "\r")):
			return false
		case c == '\n' || c == ';':
			first, compound = true, false
		case c == '\\' && starts(text[end:], "\n", "\r\n"):
			end, operand = lineEnd(text, at)+1, wasOperand
		case c == '#':
			end, operand, first = lineEnd(text, at), wasOperand, depth == 0
		case c == '"' || c == '\'':
			end, operand = stringEnd(text, at)
			if !operand {
				return false
			}
		case isWordByte(c):
			w := word(text[at:])
			end = at + len(w)
			switch soft := wasFirst && (w == "match" || w == "case" || w == "type") && starts(text[end:], " "); {
			case isKeyword(w) || soft:
				compound = true
				acts = acts || wasFirst && (w == "import" || w == "from" || w == "def" || w == "class" || w == "assert")
			case !wasOperand && !starts(text[end:], `"`, "'"):
				operand = true
			case wasOperand || len(w) > 2 || strings.Trim(w, "rbfuRBFU") != "": // only a string's prefix may touch it
				return false
			}
		case c == '(' || c == '[' || c == '{':
			depth++
			acts = acts || c == '(' && wasOperand && text[at-1] != ' '
		case (c == ')' || c == ']' || c == '}') && depth > 0:
			depth, operand = depth-1, true
		case c == '=' && starts(text[end:], "="):
			end++
		case c == '=':
			acts = acts || depth == 0 && at > 0 && !strings.Contains("<>!", text[at-1:at])
		case c == ':' && depth == 0 && !compound:
			if !annotates(text, at) {
				return false
			}
		case c == ')', c == ']', c == '}', c == '!' && !starts(text[end:], "="), c == '$', c == '?', c == '`', c == '\\',
			wasFirst && c != '@' && c != '.' && c != '*', c == '*' && wasFirst && starts(text[end:], " ", "*"):
			return false
		}
		at = end
	}
	return acts && depth == 0 && (first || !endsSentence(strings.TrimRight(text, " \t\r")))
}

// annotates reports whether the colon at at can be that of a type, and not of a
// label: an assignment follows, or its short line is indented like a class's field.
func annotates(text string, at int) bool {
	start := at - len(lastLine(text[max(at-80, 0):at]))
	line := text[start:min(at+80, len(text))]
	return annotation.MatchString(strings.TrimLeft(line, " \t")) || start > max(at-80, 0) && indentOf(line) > 0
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
		if strings.Contains(text, other) || strings.Contains(text, "\n"+quotes) {
			return
		}
		quotes = other
	}
	p.body = before + quotes + strings.TrimRight(text, "\n") + "\n" + quotes + "\n" + rest[end:]
	p.notes = append(p.notes, fmt.Sprintf(noteClosedString, name, head(rest[end:lineEnd(rest, end)], 60)))
}

// maxLeadIn bounds the statements that may prepare a call, and keeps the time linear.
const maxLeadIn = 8

// firstUse returns where the first statement of code starts that calls a tool, with
// the comments, imports and assignments that lead up to it. It is -1 unless name is used there.
func (b toolbox) firstUse(code, name string) int {
	begins := statementStart.FindAllStringSubmatchIndex(code, -1)
	last := len(begins)
	begins = append(begins, []int{len(code)}) // where the last statement ends
	statement := func(i int) string { return code[begins[i][0]:begins[i+1][0]] }
	i := 0
	for i < last && (starts(statement(i), "#", "def ", "async ", "class ") || !b.calledIn(statement(i))) {
		i++
	}
	if i == last || !mentions(code[begins[i][0]:], name) {
		return -1
	}
	for first := i; i > max(first-maxLeadIn, 0); i-- {
		m := begins[i-1]
		if !starts(code[m[0]:], "#", "import ") && (m[2] < 0 || !mentions(code[begins[i][0]:], code[m[2]:m[3]])) {
			break
		}
	}
	return begins[i][0]
}

func mentions(code, name string) bool {
	return hasWord(code, "", func(w string) bool { return w == name })
}
