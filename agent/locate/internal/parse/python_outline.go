package parse

import (
	"regexp"
	"slices"
	"strings"
)

// minOutlined is the size from which [Outline] uses an outline.
const minOutlined = 2 << 10

// outline returns Python source with less for the parser to do, and every offset
// in its place. All that is taken from the parser is definitions and imports, so each run
// of other statements, and each body of a function, becomes one long name.
func outline(text string) []byte {
	source := []byte(text)
	lines := logicalLines(text)
	for i := 0; i < len(lines); i++ {
		first, last := i, i
		if lines[i].isFunction() {
			first++
			for last+1 < len(lines) && lines[last+1].liesIn(lines[i]) {
				last++
			}
		} else if lines[i].isSimple() {
			for last+1 < len(lines) && lines[last+1].indent == lines[i].indent && lines[last+1].isSimple() {
				last++
			}
		} else {
			continue
		}
		if first > last || slices.ContainsFunc(lines[first:last+1], logicalLine.imports) {
			continue
		}
		blank(source[lines[first].start : lines[last].start+len(lines[last].text)])
		i = last
	}
	return source
}

func blank(code []byte) {
	for i := range code {
		code[i] = 'z'
	}
}

// A logicalLine is a statement or a header, from its first token to the end of its last.
type logicalLine struct {
	indent, text string
	start        int
	hasImport    bool // outside its strings
}

func (l logicalLine) imports() bool { return l.hasImport }

func (l logicalLine) isFunction() bool {
	return strings.HasPrefix(strings.TrimPrefix(l.text, "async "), "def ") && strings.HasSuffix(l.text, ":")
}

var compound = regexp.MustCompile(`^(@|(def|class|async|if|elif|else|for|while|try|except|finally|with|case)\b)`)

func (l logicalLine) isSimple() bool {
	return !l.hasImport && !strings.HasSuffix(l.text, ":") && !compound.MatchString(l.text[:min(len(l.text), 8)])
}

func (l logicalLine) liesIn(header logicalLine) bool {
	return len(l.indent) > len(header.indent) && strings.HasPrefix(l.indent, header.indent)
}

// logicalLines returns none if a bracket or a string is not closed.
func logicalLines(text string) (lines []logicalLine) {
	depth, lineStart, fresh := 0, 0, true
	for at := 0; at < len(text); {
		next := at + 1
		switch c := text[at]; c {
		case '\n':
			lineStart, fresh = next, fresh || depth == 0
			fallthrough
		case ' ', '\t', '\r', '\f':
			at = next
			continue
		case '#':
			at += len(before(text[at:], "\n"))
			continue
		case '\\': // it joins the next line to this one
			at = next + len(before(text[next:], "\n")) + 1
			continue
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '"', '\'':
			next = stringEnd(text, at)
		}
		if depth < 0 || next < 0 {
			return nil
		}
		if fresh {
			lines, fresh = append(lines, logicalLine{indent: text[lineStart:at], start: at}), false
		}
		line := &lines[len(lines)-1]
		line.hasImport = line.hasImport || strings.HasPrefix(text[at:], "import")
		line.text, at = text[line.start:next], next
	}
	if depth > 0 {
		return nil
	}
	return lines
}

// stringEnd returns where the string that opens at start has ended, or -1.
func stringEnd(text string, start int) int {
	quote, inside := stringAt(text[start:])
	end := start + len(quote) + len(inside)
	if !strings.HasPrefix(text[end:], quote) {
		return -1
	}
	return end + len(quote)
}
