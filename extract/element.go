package extract

import (
	"regexp"
	"strings"
)

// elementTag matches the tags of <invoke name="f"> and of <function=f>, with
// those of their parameters. The groups are the slash, the element and the name.
var elementTag = regexp.MustCompile(`^<(/?)(?:[\w-]+:|｜DSML｜)?(invoke|function|parameter|param|tool_calls?|function_calls)` +
	`(?:\s*=\s*["']?([^\s"'<>{]+)["']?|\s+name\s*=\s*["']?([^"'<>\n]+?)["']?(?:\s+\w+="[^"<>]*")*)?\s*(/?)>`)

// A tag is one of the tags of a call's element.
type tag struct {
	kind  tagKind
	name  string
	end   int
	empty bool // it closes itself
	qwen  bool // its name follows an equals sign
}

// A tagKind is the element's role, with a slash before it in a closer. It is empty for no tag.
type tagKind string

const (
	callOpener    tagKind = "call"
	callCloser    tagKind = "/call"
	paramOpener   tagKind = "param"
	paramCloser   tagKind = "/param"
	wrapperCloser tagKind = "/"
)

// elementRoles holds the elements that are no wrappers.
var elementRoles = map[string]tagKind{"invoke": callOpener, "function": callOpener, "parameter": paramOpener, "param": paramOpener}

// tagAt returns the tag that follows at, white space aside.
func (s *scanner) tagAt(at int) tag {
	at = s.skipSpace(at)
	if !strings.HasPrefix(s.text[at:], "<") || s.text[at+1:] == "" || s.text[at+1] != '/' && !isWordByte(s.text[at+1]) {
		return tag{}
	}
	m := s.match(elementTag, at, 200)
	if m == nil || m[1]+m[3]+m[4] == "" { // an opener needs a name
		return tag{}
	}
	return tag{kind: tagKind(m[1]) + elementRoles[m[2]], name: m[3] + m[4], end: at + len(m[0]), empty: m[5] != "", qwen: m[3] != ""}
}

// readElement reads calls whose wrapper is missing, or that need none.
func (s *scanner) readElement(at int) int {
	p := part{start: at}
	if !s.readElements(&p, at) {
		return s.readBrokenFunction(at)
	}
	closer := s.tagAt(p.end)
	if closer.kind == wrapperCloser {
		p.end = closer.end
	}
	if p.form == formQwen || closer.kind == wrapperCloser {
		p.notes = append(p.notes, noteTags)
	}
	return s.add(p)
}

var brokenFunction = regexp.MustCompile(`^<function[=/]([\w.-]+)[=:,( "]*\{`)

// readBrokenFunction reads Llama's <function=f{...}, which lacks its ">".
func (s *scanner) readBrokenFunction(at int) int {
	m := s.match(brokenFunction, at, 128)
	if m == nil {
		return 0
	}
	p := part{start: at, form: formLlama, notes: []string{noteTags}}
	s.readArguments(&p, m[1], at+len(m[0])-1)
	s.skip(&p.end, ")>", ")", ">")
	s.closeElement(&p)
	return s.add(p)
}

// readElements adds the calls that follow one another from at, if any does.
func (s *scanner) readElements(p *part, at int) bool {
	t := s.tagAt(at)
	if t.kind != callOpener || s.mentioned(at, s.text[at:t.end]) {
		return false
	}
	for ; t.kind == callOpener && p.err == nil; t = s.tagAt(p.end) {
		object := s.follows(t.end, "{")
		p.form, p.end = formInvoke, t.end
		if t.qwen && object {
			p.form = formLlama
		} else if t.qwen {
			p.form = formQwen
		}
		if object {
			s.readArguments(p, t.name, t.end)
			s.closeElement(p)
		} else {
			s.readParameters(p, t)
		}
	}
	return true
}

// closeElement extends p over a call's closer, and reports whether there is one.
func (s *scanner) closeElement(p *part) bool {
	t := s.tagAt(p.end)
	if t.kind != callCloser {
		s.lacksCloser(p, "</function>")
		return false
	}
	p.end = t.end
	return true
}

// readParameters adds the call whose arguments are the elements that follow its opener.
func (s *scanner) readParameters(p *part, call tag) {
	t := s.tools.find(call.name)
	var args []string
	seen := map[string]bool{}
	for param := s.tagAt(p.end); param.kind == paramOpener && !call.empty; param = s.tagAt(p.end) {
		seen[param.name] = true
		valueEnd, end := s.valueEnd(param, func(next string) bool { return !seen[next] && (t == nil || t.takes(next)) })
		if valueEnd < 0 {
			p.end, p.err, p.open = len(s.text), errCut, true
			return
		}
		p.end = end
		if valueEnd == end && !param.empty {
			p.notes = append(p.notes, noteTags)
		}
		args = append(args, member(param.name, t.typed(param.name, trimValue(s.text[param.end:valueEnd]))))
	}
	if !call.empty && !s.closeElement(p) {
		rest := s.rest(p.end)
		p.open = len(rest) < 200 && !strings.Contains(rest, ">")
		if p.open && strings.HasPrefix(rest, "<") && !strings.HasPrefix(rest, "</") {
			p.end, p.err = len(s.text), errCut // inside the next parameter's tag
			return
		}
	}
	p.err = s.tools.addCall(p, call.name, objectOf(args...))
}

// valueEnd returns where a parameter's value ends and where its closer does, or
// -1 if the text ends first. The value is text, not XML: a closer counts only if
// another tag or the end follows it. Without one, the value ends at the next
// parameter that is expected, or at the end of the call.
func (s *scanner) valueEnd(param tag, expected func(string) bool) (valueEnd, end int) {
	if param.empty {
		return param.end, param.end
	}
	valueEnd, end = -1, -1 // the first place where it may end, for want of a sure one
	for at := param.end; at < len(s.text) && (valueEnd < 0 || s.budget > 0); at++ {
		if s.text[at] != '<' {
			continue
		}
		switch t := s.tagAt(at); {
		case t.kind == paramCloser && s.endsValue(t):
			return at, t.end
		case t.kind == callOpener && valueEnd >= 0:
			s.spend(at - end)
			return valueEnd, end
		case valueEnd >= 0:
		case t.kind == paramOpener && expected(t.name):
			return at, at
		case t.kind == paramCloser:
			valueEnd, end = at, t.end
		case t.kind == callCloser, t.kind == wrapperCloser:
			valueEnd, end = at, at
		}
	}
	if valueEnd >= 0 {
		s.spend(len(s.text) - end)
	}
	return valueEnd, end
}

// endsValue reports whether another tag follows a parameter's closer, or no more than a part of one.
func (s *scanner) endsValue(closer tag) bool {
	next, rest := s.tagAt(closer.end).kind, s.rest(closer.end)
	return next != "" && next != paramCloser || len(rest) < 40 && !strings.Contains(rest, ">")
}

// trimValue strips one line break from each side of a value, never its indent.
// The indent of the tag that follows is no part of it.
func trimValue(text string) string {
	text = text[len(prefix(text, "\r\n", "\n")):]
	if i := strings.LastIndexByte(text, '\n'); i >= 0 && strings.Trim(text[i+1:], " \t") == "" {
		text = strings.TrimSuffix(text[:i], "\r")
	}
	if inner, ok := strings.CutPrefix(text, "<![CDATA["); ok && strings.Index(inner, "]]>") == len(inner)-3 && len(inner) >= 3 {
		return inner[:len(inner)-3]
	}
	return text
}
