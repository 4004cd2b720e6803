package extract

import (
	"regexp"
	"slices"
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

type tagKind int

const (
	noTag tagKind = iota
	callOpener
	callCloser
	paramOpener
	paramCloser
	wrapperCloser
)

func (s *scanner) tagAt(at int) tag {
	if !strings.HasPrefix(s.text[at:], "<") || s.text[at+1:] == "" || s.text[at+1] != '/' && !isWordByte(s.text[at+1]) {
		return tag{}
	}
	m := elementTag.FindStringSubmatch(head(s.text[at:], 200))
	if m == nil {
		return tag{}
	}
	t := tag{name: m[3] + m[4], end: at + len(m[0]), empty: m[5] != "", qwen: m[3] != ""}
	switch closes, call := m[1] != "", m[2] == "invoke" || m[2] == "function"; {
	case closes && call:
		t.kind = callCloser
	case closes && strings.HasPrefix(m[2], "param"):
		t.kind = paramCloser
	case closes:
		t.kind = wrapperCloser
	case call && t.name != "":
		t.kind = callOpener
	case strings.HasPrefix(m[2], "param") && t.name != "":
		t.kind = paramOpener
	}
	return t
}

// readElement reads calls whose wrapper is missing, or that need none.
func (s *scanner) readElement(at int) int {
	p := part{start: at}
	if !s.readElements(&p, at) {
		return s.readBrokenFunction(at)
	}
	closer := s.tagAt(s.skipSpace(p.end))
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
	m := brokenFunction.FindStringSubmatch(head(s.text[at:], 128))
	if m == nil {
		return 0
	}
	p := part{start: at, form: formLlama, notes: []string{noteTags}}
	s.readArguments(&p, m[1], at+len(m[0])-1)
	p.end, _ = s.skip(p.end, ")>", ")", ">")
	s.closeElement(&p)
	return s.add(p)
}

// readElements adds the calls that follow one another from at, if any does.
func (s *scanner) readElements(p *part, at int) bool {
	t := s.tagAt(at)
	if t.kind != callOpener || s.mentioned(at, s.text[at:t.end]) {
		return false
	}
	for ; t.kind == callOpener && p.err == nil; t = s.tagAt(s.skipSpace(p.end)) {
		if p.form, p.end = formInvoke, t.end; t.qwen {
			p.form = formQwen
		}
		if _, body := s.skip(t.end, "{"); body {
			if s.readArguments(p, t.name, t.end); t.qwen {
				p.form = formLlama
			}
			s.closeElement(p)
		} else {
			s.readParameters(p, t)
		}
	}
	return true
}

func (s *scanner) closeElement(p *part) bool {
	t := s.tagAt(s.skipSpace(p.end))
	switch {
	case t.kind == callCloser:
		p.end = t.end
	case p.err != nil:
		p.end = s.brokenEnd(p.end, "</function>")
	default:
		p.notes = append(p.notes, noteTags)
	}
	return t.kind == callCloser
}

func (s *scanner) readParameters(p *part, call tag) {
	name, _ := s.tools.resolve(call.name)
	t := s.tools[name]
	var args arguments
	seen := map[string]bool{}
	for param := s.tagAt(s.skipSpace(p.end)); param.kind == paramOpener && !call.empty; param = s.tagAt(s.skipSpace(p.end)) {
		seen[param.name] = true
		valueEnd, end := s.valueEnd(param, func(next string) bool { return !seen[next] && (t == nil || t.takes(next)) })
		if valueEnd < 0 {
			p.end, p.err, p.open = len(s.text), errCut, true
			return
		}
		if p.end = end; valueEnd == end && !param.empty {
			p.notes = append(p.notes, noteTags)
		}
		args = append(args, argument{param.name, t.typed(param.name, trimValue(s.text[param.end:valueEnd]))})
	}
	if !call.empty && !s.closeElement(p) {
		rest := s.text[s.skipSpace(p.end):]
		if p.open = len(rest) < 200 && !strings.Contains(rest, ">"); p.open && rest != "" && rest[0] == '<' && !strings.HasPrefix(rest, "</") {
			p.end, p.err = len(s.text), errCut // inside the next parameter's tag
			return
		}
	}
	p.err = s.tools.addCall(p, call.name, args.object())
}

// valueEnd returns where a parameter's value ends and where its closer does, or
// -1 if the text ends first. The value is text, not XML: a closer counts only if
// another tag or the end follows it. Without one, the value ends at the next
// parameter that is expected, or at the end of the call.
func (s *scanner) valueEnd(param tag, expected func(string) bool) (valueEnd, end int) {
	if param.empty {
		return param.end, param.end
	}
	valueEnd, end = -1, -1
	for at := param.end; at < len(s.text); at++ {
		if s.text[at] != '<' {
			continue
		}
		switch t := s.tagAt(at); t.kind {
		case paramCloser:
			next := s.skipSpace(t.end)
			if kind := s.tagAt(next).kind; kind != noTag && kind != paramCloser || strings.LastIndexByte(head(s.text[next:], 40), '>') < 0 && len(s.text)-next < 40 {
				return at, t.end
			}
			if valueEnd < 0 {
				valueEnd, end = at, t.end
			}
		case callCloser, wrapperCloser:
			if valueEnd < 0 {
				valueEnd, end = at, at
			}
		case paramOpener:
			if valueEnd < 0 && expected(t.name) {
				return at, at
			}
		case callOpener:
			if valueEnd >= 0 {
				return s.lookedAhead(valueEnd, end, at)
			}
		}
		if valueEnd >= 0 && s.budget <= 0 {
			break
		}
	}
	return s.lookedAhead(valueEnd, end, len(s.text))
}

func (s *scanner) lookedAhead(valueEnd, end, upTo int) (int, int) {
	if valueEnd >= 0 {
		s.spend(upTo - end)
	}
	return valueEnd, end
}

// trimValue strips one line break from each side of a value, never its indent.
// The indent of the tag that follows is no part of it.
func trimValue(text string) string {
	text = text[len(prefix(text, "\r\n", "\n")):]
	if i := strings.LastIndexByte(text, '\n'); i >= 0 && !slices.ContainsFunc([]byte(text[i+1:]), func(b byte) bool { return b != ' ' && b != '\t' }) {
		text = strings.TrimSuffix(text[:i], "\r")
	}
	if inner, ok := strings.CutPrefix(text, "<![CDATA["); ok && strings.Index(inner, "]]>") == len(inner)-3 && len(inner) >= 3 {
		return inner[:len(inner)-3]
	}
	return text
}
