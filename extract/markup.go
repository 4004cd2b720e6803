package extract

import (
	"encoding/json"
	"regexp"
	"strings"
)

var (
	wrapperTag  = regexp.MustCompile(`^<((?:[\w-]+[:|]|｜DSML｜)?(?:tool_calls?|function_calls?|tool_use|tools|TOOLCALL))>`)
	mistralCall = regexp.MustCompile(`^\[TOOL_CALLS\](?:\s*([\w.-]+)\s*(?:\[CALL_ID\]\w*)?(?:\[ARGS\])?)?`)
	callOpening = regexp.MustCompile(`^\s*([A-Za-z_][\w.]*)\(`)
	keyword     = regexp.MustCompile(`^(?:\s*(\w+)\s*=)?`) // it matches nothing before a value without a name
)

// readWrapper reads <tool_call> and its kin, around JSON or around elements.
func (s *scanner) readWrapper(at int) int {
	m := s.match(wrapperTag, at, 48)
	if m == nil {
		return 0
	}
	body, closer := s.skipSpace(at+len(m[0])), "</"+m[1]+">"
	p := part{start: at, end: body, form: formHermes}
	inner := body
	fenced := s.skip(&inner, "```json", "```")
	switch {
	case s.follows(inner, "{", "["):
		s.readValues(&p, inner)
	case s.readElements(&p, body):
	case s.readPythonInTag(&p, body, closer):
	case s.atEnd(inner):
		p.err, p.open = errCut, true
	case s.startsLine(at) && m[1] == "tool_call":
		p.err = errNoCall
	default:
		return 0
	}
	if fenced {
		s.skip(&p.end, "```")
	}
	if !s.skip(&p.end, closer) {
		s.lacksCloser(&p, closer)
	}
	return s.add(p)
}

// readPythonInTag reads Python up to closer: as a call if it is one with literal
// arguments, and otherwise as code.
func (s *scanner) readPythonInTag(p *part, at int, closer string) bool {
	call := *p
	isCall := s.readPythonCall(&call, at) || s.readPythonCalls(&call, at)
	// If more stands between the call and the closer, all of it is code.
	if isCall && (s.follows(call.end, closer) || !strings.Contains(head(s.text[call.end:], 4096), closer)) {
		*p = call
		return true
	}
	if s.budget <= 0 {
		return false
	}
	text, _, closed := strings.Cut(s.text[at:], closer)
	code := strings.TrimSpace(text)
	if fence := prefix(code, "```python", "```py", "```"); fence != "" {
		code = strings.TrimSuffix(code[len(fence):], "```")
	}
	code = tidyCode(code, 0)
	if !s.spend(len(text)) || !closed || !looksLikePython(code) || !s.tools.usedIn(code) {
		return false
	}
	p.end, p.body, p.notes = at+len(text), code, append(p.notes, noteInTag)
	return true
}

// readMistral reads [TOOL_CALLS] with a list of calls, or with name[ARGS]{...}.
func (s *scanner) readMistral(at int) int {
	m := s.match(mistralCall, at, 212)
	if m == nil {
		return 0
	}
	p := part{start: at, end: at + len(m[0]), form: formMistral}
	switch value := s.follows(p.end, "{") || s.atEnd(p.end); {
	case m[1] == "" && (value || s.follows(p.end, "[")):
		s.readValues(&p, p.end)
	case m[1] != "" && (value || strings.HasSuffix(m[0], "]")):
		s.readArguments(&p, m[1], p.end)
	default:
		return 0
	}
	if p.err != nil {
		p.end = len(s.text) // no closer shows where a broken call ends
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
	switch {
	case s.follows(body, "```", "<function"): // these have readers of their own
		return s.hide(at, body)
	case s.follows(body, "{", "[{"):
		s.readValues(&p, body)
	default:
		s.readCode(&p, body)
	}
	if p.err != nil {
		p.end = len(s.text)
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
	p := part{start: at, form: formLlama, rank: plain}
	if !s.startsLine(at) || !s.readPythonCalls(&p, at) {
		return 0
	}
	return s.add(p)
}

// readPythonCalls reads a list of calls. If there is none at at, it leaves p as it is.
func (s *scanner) readPythonCalls(p *part, at int) bool {
	list := *p
	list.end = at
	for opened := s.skip(&list.end, "["); opened && s.readPythonCall(&list, list.end); s.skip(&list.end, ",") {
		if s.skip(&list.end, "]") {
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
	m := s.match(callOpening, at, 128)
	if m == nil || s.tools.find(m[1]) == nil || s.budget <= 0 {
		return false
	}
	var values []json.RawMessage
	var named []string
	for at += len(m[0]); !s.skip(&at, ")"); {
		key := s.match(keyword, at, 128)
		v := parseJSON(s.text, at+len(key[0]))
		s.spend(v.end - at - len(key[0]))
		at = v.end
		if v.err != nil || !s.skip(&at, ",") && !s.follows(at, ")") {
			return false
		}
		if key[1] != "" {
			named = append(named, member(key[1], v.raw))
		} else {
			values = append(values, v.raw)
		}
	}
	name, _ := s.tools.resolve(m[1])
	args, err := s.tools.byOrder(name, values)
	if err != nil {
		return false
	}
	p.end = at
	return s.tools.addCall(p, name, objectOf(append(args, named...)...)) == nil
}
