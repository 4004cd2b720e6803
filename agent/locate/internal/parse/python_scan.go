package parse

import (
	"cmp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

// scanPython adds a run of whole statements to c: the names used, the string
// literals, and the text, with docstrings set apart. It returns c.
func (c *content) scanPython(src string) *content {
	s := pythonScan{content: c, src: src, rest: src, fresh: true}
	for s.rest != "" {
		s.step()
	}
	c.code = append(c.code, s.src)
	return c
}

// A pythonScan reads Python token by token. It knows no grammar, so it makes as
// much of broken code as of whole.
type pythonScan struct {
	*content
	src       string      // the source from the end of the last docstring on
	rest      string      // the end of src that is still to be read
	depth     int         // of brackets
	fresh     bool        // nothing of this statement has been read
	declaring bool        // the next name is being defined
	value     search.Term // the qualifier that a dot here would make
	qualifier search.Term // of the next name
}

// take reads n bytes, or as many as are left.
func (s *pythonScan) take(n int) string {
	taken := s.rest[:min(n, len(s.rest))]
	s.rest = s.rest[len(taken):]
	return taken
}

func (s *pythonScan) step() {
	switch c := s.rest[0]; {
	case c == '\n':
		s.fresh = s.depth == 0
		fallthrough
	case c == ' ' || c == '\t' || c == '\r':
		s.take(1)
		return
	case c == '#':
		s.take(len(before(s.rest, "\n")))
		return
	case c == '"' || c == '\'':
		s.literal(false)
	case isNameByte(c):
		s.name()
	case c == '.':
		s.qualifier = cmp.Or(s.value, Unknown)
		s.take(1)
	default:
		s.value, s.qualifier = Bare, Bare
		switch s.take(1) {
		case "(", "[", "{":
			s.depth++
		case ")", "]", "}":
			s.depth = max(s.depth-1, 0)
		case `\`:
			s.take(1)
		}
	}
	s.fresh = false
}

// name reads a keyword, a name, a number or the prefix of a string.
func (s *pythonScan) name() {
	n := 0
	for n < len(s.rest) && isNameByte(s.rest[n]) {
		n++
	}
	name := s.take(n)
	if n <= 2 && s.rest != "" && (s.rest[0] == '"' || s.rest[0] == '\'') && strings.Trim(name, "bBfFrRuU") == "" {
		s.literal(strings.ContainsAny(name, "fF"))
		return
	}
	next := strings.TrimLeft(s.rest, " ")
	qualifier, declared := s.qualifier, s.declaring
	s.value, s.qualifier, s.declaring = Bare, Bare, false
	switch name {
	case "if", "elif", "for", "while", "except":
		s.branches++
	case "def", "class":
		s.declaring = true
	case "import", "from":
		// The names of an import statement are not uses. In brackets they may take several lines.
		if s.fresh && strings.Contains(before(before(s.rest, "\n"), "#"), "(") {
			s.take(len(before(s.rest, ")")))
		} else if s.fresh {
			s.take(len(before(s.rest, "\n")))
		}
	case "and", "as", "async", "await", "else", "in", "is", "not", "or", "return", "raise", "try", "with", "None", "True", "False":
	case "self", "cls":
		s.value = Self
	case "super":
		if end := strings.IndexByte(next[:min(len(next), 200)], ')'); end >= 0 && next[0] == '(' {
			s.value, s.rest = Super, next[end+1:]
		}
	default:
		s.value = search.Hash(name)
		assigned := strings.HasPrefix(next, "=") && !strings.HasPrefix(next, "==")
		if !declared && !assigned && name[0] > '9' {
			s.refs = append(s.refs, Ref{Qualifier: qualifier, Name: s.value, Call: strings.HasPrefix(next, "(")})
		}
	}
}

// literal reads the string that opens here. One that starts a statement is a docstring.
func (s *pythonScan) literal(formatted bool) {
	code := s.src[:len(s.src)-len(s.rest)]
	quote, text := stringAt(s.rest)
	s.take(len(quote) + len(text))
	s.rest, s.value, s.qualifier = strings.TrimPrefix(s.rest, quote), Bare, Bare
	if s.fresh {
		s.code, s.doc, s.src = append(s.code, code), append(s.doc, text), s.rest
		return
	}
	s.literals = append(s.literals, text)
	if formatted {
		for _, part := range strings.Split(text, "{")[1:] {
			if field, _, ok := strings.Cut(part, "}"); ok {
				s.refs = append(s.refs, new(content).scanPython(field).refs...)
			}
		}
	}
}

// stringAt returns the opening quote and the text of the string with which code begins.
// If the string is not closed, the quote does not follow the text.
func stringAt(code string) (quote, text string) {
	quote = code[:1]
	if len(code) >= 3 && code[1] == code[0] && code[2] == code[0] {
		quote = code[:3]
	}
	rest, n := code[len(quote):], 0
	for n < len(rest) && (rest[n] != quote[0] || !strings.HasPrefix(rest[n:], quote)) && (len(quote) == 3 || rest[n] != '\n') {
		if rest[n] == '\\' {
			n++
		}
		n++
	}
	return quote, rest[:min(n, len(rest))]
}

// before returns text up to the first mark, or all of it.
func before(text, mark string) string {
	text, _, _ = strings.Cut(text, mark)
	return text
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c >= 0x80
}
