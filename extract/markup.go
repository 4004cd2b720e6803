package extract

import (
	"encoding/json"
	"regexp"
	"strings"
)

var (
	wrapperTag  = regexp.MustCompile(`^<((?:[\w-]+[:|]|｜DSML｜)?(?:tool_calls?|function_calls?|tool_use|tools|TOOLCALL))>`)
	mistralName = regexp.MustCompile(`^\s*([\w.-]+)\s*(?:\[CALL_ID\]\w*)?(?:\[ARGS\])?`)
	callOpening = regexp.MustCompile(`^\s*([A-Za-z_][\w.]*)\(`)
	keyword     = regexp.MustCompile(`^\s*(\w+)\s*=`)
)

// readWrapper reads <tool_call> and its kin, around JSON or around elements.
func (s *scanner) readWrapper(at int) int {
	m := wrapperTag.FindStringSubmatch(head(s.text[at:], 48))
	if m == nil {
		return 0
	}
	body, closer := s.skipSpace(at+len(m[0])), "</"+m[1]+">"
	p := part{start: at, end: body, form: formHermes}
	inner, fenced := s.skip(body, "```json", "```")
	switch rest := s.text[s.skipSpace(inner):]; {
	case prefix(rest, "{", "[") != "":
		s.readValues(&p, inner)
	case s.readElements(&p, body):
	case s.readPythonInTag(&p, body, closer):
	case rest == "":
		p.err, p.open = errCut, true
	case s.startsLine(at) && m[1] == "tool_call":
		p.err = errNoCall
	default:
		return 0
	}
	if fenced {
		p.end, _ = s.skip(p.end, "```")
	}
	s.closeTag(&p, closer)
	return s.add(p)
}

// readPythonInTag reads Python up to closer: as a call if it is one with literal
// arguments, and otherwise as code.
func (s *scanner) readPythonInTag(p *part, at int, closer string) bool {
	call := *p
	if s.readPythonCall(&call, at) || s.readPythonCalls(&call, at) {
		if _, closed := s.skip(call.end, closer); closed || !strings.Contains(head(s.text[call.end:], 4096), closer) {
			*p = call
			return true
		}
	}
	if s.budget <= 0 {
		return false
	}
	text, _, closed := strings.Cut(s.text[at:], closer)
	code := strings.TrimSpace(text)
	if fence := prefix(code, "```python", "```py", "```"); fence != "" {
		code = strings.TrimSuffix(code[len(fence):], "```")
	}
	if code = tidyCode(code, 0); !s.spend(len(text)) || !closed || !looksLikePython(code) || !s.tools.usedIn(code) {
		return false
	}
	p.end, p.body, p.notes = at+len(text), code, append(p.notes, noteInTag)
	return true
}

// closeTag extends p over closer, or notes that it is missing.
func (s *scanner) closeTag(p *part, closer string) {
	end, closed := s.skip(p.end, closer)
	switch {
	case closed:
		p.end = end
	case p.err != nil:
		p.end = s.brokenEnd(p.end, closer)
	default:
		p.notes = append(p.notes, noteTags)
	}
}

// readMistral reads [TOOL_CALLS] with a list of calls, or with name[ARGS]{...}.
func (s *scanner) readMistral(at int) int {
	const marker = "[TOOL_CALLS]"
	if !strings.HasPrefix(s.text[at:], marker) {
		return 0
	}
	body := at + len(marker)
	p := part{start: at, end: body, form: formMistral}
	m := mistralName.FindStringSubmatch(head(s.text[body:], 200))
	if _, list := s.skip(body, "[", "{"); list || s.atEnd(body) {
		s.readValues(&p, body)
	} else if m == nil {
		return 0
	} else if _, ok := s.skip(body+len(m[0]), "{"); ok || s.atEnd(body+len(m[0])) || strings.HasSuffix(m[0], "]") {
		s.readArguments(&p, m[1], body+len(m[0]))
	} else {
		return 0
	}
	if p.err != nil {
		p.end = len(s.text)
	}
	return s.add(p)
}

// readPythonTag reads Llama's <|python_tag|>, which calls or code may follow.
func (s *scanner) readPythonTag(at int) int {
	const marker = "<|python_tag|>"
	if !strings.HasPrefix(s.text[at:], marker) || s.mentioned(at, marker) {
		return 0
	}
	body := at + len(marker)
	p := part{start: at, form: formLlama}
	if _, marked := s.skip(body, "```", "<function"); marked {
		return s.hide(at, body)
	}
	if _, calls := s.skip(body, "{", "[{"); calls {
		if s.readValues(&p, body); p.err != nil {
			p.end = len(s.text)
		}
	} else {
		s.readCode(&p, body)
	}
	s.hide(at, body)
	return s.add(p)
}

// readCode reads Python that runs to the end of the model's turn.
func (s *scanner) readCode(p *part, at int) {
	b := s.codeEnd(opener{body: at})
	p.end, p.open = b.end, s.atEnd(b.bodyEnd)
	p.body = tidyCode(trimEndMarker(s.text[at:b.bodyEnd], "python"), 0)
}

// readCallList reads Llama's [f(x=1), g()].
func (s *scanner) readCallList(at int) int {
	if !s.startsLine(at) {
		return 0
	}
	if p := (part{start: at, form: formLlama, rank: plain}); s.readPythonCalls(&p, at) {
		return s.add(p)
	}
	return 0
}

// readPythonCalls reads a list of calls. If there is none at at, it leaves p as it is.
func (s *scanner) readPythonCalls(p *part, at int) bool {
	list, opened := *p, false
	for list.end, opened = s.skip(at, "["); opened && s.readPythonCall(&list, list.end); list.end, _ = s.skip(list.end, ",") {
		if end, closed := s.skip(list.end, "]"); closed {
			list.end = end
			*p = list
			return true
		}
	}
	s.spend(list.end - at)
	return false
}

// readPythonCall reads a call of a known tool whose arguments are all literals.
// If there is none at at, it leaves p as it is.
func (s *scanner) readPythonCall(p *part, at int) bool {
	m := callOpening.FindStringSubmatch(head(s.text[at:], 128))
	if m == nil || !s.tools.knows(m[1]) || s.budget <= 0 {
		return false
	}
	name, _ := s.tools.resolve(m[1])
	var values []json.RawMessage
	var named arguments
	for at += len(m[0]); ; {
		if end, closed := s.skip(at, ")"); closed {
			args, err := s.tools.byOrder(name, values)
			if err != nil {
				return false
			}
			p.end = end
			return s.tools.addCall(p, name, append(args, named...).object()) == nil
		}
		key := keyword.FindStringSubmatch(head(s.text[at:], 128))
		if key != nil {
			at += len(key[0])
		}
		v := parseJSON(s.text, at)
		if s.spend(v.end - at); v.err != nil {
			return false
		}
		if key != nil {
			named = append(named, argument{key[1], v.raw})
		} else {
			values = append(values, v.raw)
		}
		var comma bool
		if at, comma = s.skip(v.end, ","); !comma && prefix(s.text[s.skipSpace(at):], ")") == "" {
			return false
		}
	}
}
