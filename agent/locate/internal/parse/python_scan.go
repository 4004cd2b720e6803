package parse

import (
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

// scanPython adds a run of whole statements to c: the names used, the string
// literals, and the text, with docstrings set apart.
func scanPython(c *content, src string) {
	s := pythonScan{content: c, src: src, fresh: true}
	for s.at < len(src) {
		s.step()
	}
	c.code = append(c.code, src[s.codeStart:])
}

type pythonScan struct {
	*content
	src       string
	at        int
	codeStart int
	depth     int         // of brackets
	fresh     bool        // nothing of this statement has been read
	declaring bool        // the next name is being defined
	value     search.Term // the qualifier that a dot here would make
	qualifier search.Term // of the next name
}

func (s *pythonScan) step() {
	c := s.src[s.at]
	switch {
	case c == ' ' || c == '\t' || c == '\r':
		s.at++
		return
	case c == '\n':
		s.fresh = s.depth == 0
		s.at++
		return
	case c == '#':
		s.at += lineLength(s.src[s.at:])
		return
	case c == '"' || c == '\'':
		s.literal(false)
	case isNameByte(c):
		s.name()
	case c == '.':
		s.qualifier = s.value
		if s.value == Bare {
			s.qualifier = Unknown
		}
		s.at++
	default:
		s.value, s.qualifier = Bare, Bare
		switch s.at++; c {
		case '(', '[', '{':
			s.depth++
		case ')', ']', '}':
			s.depth = max(s.depth-1, 0)
		case '\\':
			s.at++
		}
	}
	s.fresh = false
}

func (s *pythonScan) name() {
	start := s.at
	for s.at < len(s.src) && isNameByte(s.src[s.at]) {
		s.at++
	}
	name, rest := s.src[start:s.at], strings.TrimLeft(s.src[s.at:], " ")
	if len(name) <= 2 && s.at < len(s.src) && (s.src[s.at] == '"' || s.src[s.at] == '\'') && strings.Trim(name, "bBfFrRuU") == "" {
		s.literal(strings.ContainsAny(name, "fF"))
		return
	}
	qualifier, declared := s.qualifier, s.declaring
	s.value, s.qualifier, s.declaring = Bare, Bare, false
	switch name {
	case "if", "elif", "for", "while", "except":
		s.branches++
	case "def", "class":
		s.declaring = true
	case "import", "from":
		if s.fresh {
			s.skipImport()
		}
	case "and", "as", "async", "await", "else", "in", "is", "not", "or", "return", "raise", "try", "with", "None", "True", "False":
	case "self", "cls":
		s.value = Self
	case "super":
		if end := strings.IndexByte(rest[:min(len(rest), 200)], ')'); end >= 0 && rest[0] == '(' {
			s.value, s.at = Super, len(s.src)-len(rest)+end+1
		}
	default:
		s.value = search.Hash(name)
		assigned := strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==")
		if !declared && !assigned && name[0] > '9' {
			s.refs = append(s.refs, Ref{Qualifier: qualifier, Name: s.value, Call: strings.HasPrefix(rest, "(")})
		}
	}
}

// skipImport passes over an import statement, whose names are not uses.
func (s *pythonScan) skipImport() {
	n := lineLength(s.src[s.at:])
	if line, _, _ := strings.Cut(s.src[s.at:s.at+n], "#"); strings.Contains(line, "(") {
		if n = strings.IndexByte(s.src[s.at:], ')'); n < 0 {
			n = len(s.src) - s.at
		}
	}
	s.at += n
}

// literal reads the string that opens here.
func (s *pythonScan) literal(formatted bool) {
	quote := s.src[s.at : s.at+1]
	if rest := s.src[s.at:]; len(rest) >= 3 && rest[1] == rest[0] && rest[2] == rest[0] {
		quote = rest[:3]
	}
	start := s.at + len(quote)
	end := start
	for end < len(s.src) && (s.src[end] != quote[0] || !strings.HasPrefix(s.src[end:], quote)) && (len(quote) == 3 || s.src[end] != '\n') {
		if s.src[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(s.src))
	next := end
	if strings.HasPrefix(s.src[end:], quote) {
		next += len(quote)
	}
	if text := s.src[start:end]; s.fresh {
		s.code, s.doc, s.codeStart = append(s.code, s.src[s.codeStart:s.at]), append(s.doc, text), next
	} else {
		s.literals = append(s.literals, text)
		if formatted {
			s.fields(text)
		}
	}
	s.at, s.value, s.qualifier = next, Bare, Bare
}

// fields records the names in the replacement fields of an f-string.
func (s *pythonScan) fields(text string) {
	for _, part := range strings.Split(text, "{")[1:] {
		if field, _, ok := strings.Cut(part, "}"); ok {
			var c content
			scanPython(&c, field)
			s.refs = append(s.refs, c.refs...)
		}
	}
}

func lineLength(s string) int {
	if n := strings.IndexByte(s, '\n'); n >= 0 {
		return n
	}
	return len(s)
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c >= 0x80
}
