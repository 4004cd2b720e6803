package parse

import (
	"cmp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

// scanBraces adds to c the names that code uses, and its branches. The languages with
// braces write those alike, once their comments and strings are blanked. Knowing no
// grammar, it reads the arguments of macros too.
func (c *content) scanBraces(code string) {
	var value, qualifier search.Term // what a dot here would make of the next name, and what the last has made
	path := false                    // the last was a double colon
	for code != "" {
		n := 0
		for n < len(code) && (isNameByte(code[n]) || code[n] == '$' || code[n] == '#' && n == 0 && qualifier != Bare) {
			n++
		}
		name := code[:n]
		switch {
		case name == "std" && qualifier == Bare && strings.HasPrefix(code[n:], "::"): // nothing on such a path is the tree's
			value, n = Bare, len(code)-len(strings.TrimLeftFunc(code, func(r rune) bool { return r == ':' || r < 0x80 && isNameByte(byte(r)) }))
		case n > 0:
			value, qualifier, path = c.useName(name, code[n:], qualifier, path), Bare, false
		case strings.HasPrefix(code, ".."): // a range or a spread
			value, qualifier, n = Bare, Bare, len(code)-len(strings.TrimLeft(code, "."))
		case code[0] == '.':
			qualifier, path = cmp.Or(value, Unknown), false
		case strings.HasPrefix(code, "::"):
			qualifier, path, n = cmp.Or(value, Unknown), true, 2
		case strings.HasPrefix(code, "->") && len(code) > 2 && isNameByte(code[2]): // with a space it leads to a type or a lambda's body
			qualifier, path, n = cmp.Or(value, Unknown), false, 2
		case code[0] > ' ' && code[0] != '?' && code[0] != '!':
			value, qualifier, path = Bare, Bare, false
		}
		code = code[max(n, 1):]
	}
}

// useName notes a name that rest follows, and returns it as a qualifier.
func (c *content) useName(name, rest string, qualifier search.Term, path bool) search.Term {
	rest = strings.TrimLeft(rest, " ")
	if qualifier == Bare {
		switch name {
		case "if", "for", "while", "case", "catch", "match", "loop":
			c.branches++
			return Bare
		case "this", "self", "Self":
			return Self
		case "super":
			if !strings.HasPrefix(rest, "::") {
				return Super
			}
		}
	}
	assigned := strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "==")
	if !assigned && (name[0] < '0' || name[0] > '9') {
		c.refs = append(c.refs, Ref{Qualifier: qualifier, Name: search.Hash(name), Call: opensCall(rest), Path: path})
	}
	return search.Hash(name)
}

// opensCall reports whether rest begins with arguments, perhaps after those for types or a macro's mark.
func opensCall(rest string) bool {
	if generic, ok := strings.CutPrefix(strings.TrimPrefix(rest, "::"), "<"); ok {
		types, _, closed := strings.Cut(generic[:min(len(generic), 100)], ">(")
		return closed && !strings.ContainsAny(types, "();\n")
	}
	for _, opening := range [...]string{"(", "?.(", "!(", "![", "!{", "! {"} {
		if strings.HasPrefix(rest, opening) {
			return true
		}
	}
	return false
}
