package extract

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// Models that were trained with a Python tool call it even where there is none.
var (
	pythonTool     = regexp.MustCompile(`^(?:i?python3?|code_interpreter|python_interpreter)$`)
	barePythonCall = regexp.MustCompile(`^\{\s*"name":\s*"(\w+)",\s*"arguments":[ \t]*`)
)

// asCode turns p into code if it is one call of a Python tool that does not exist.
func (b toolbox) asCode(p *part) {
	if len(p.calls) != 1 || p.err != nil || b[p.calls[0].Name] != nil || !pythonTool.MatchString(p.calls[0].Name) {
		return
	}
	var args struct{ Code string }
	if json.Unmarshal(p.calls[0].Args, &args) == nil && !isBlank(args.Code) {
		p.notes = append(p.notes, fmt.Sprintf(notePythonTool, p.calls[0].Name))
		p.calls, p.body = nil, tidyCode(args.Code, 0)
	}
}

// readPythonTool reads a call of such a tool whose arguments are code in place of
// JSON, up to the end of the reply. Groq refuses gpt-oss's code in this form.
func (s *scanner) readPythonTool(at int) int {
	m := barePythonCall.FindStringSubmatch(head(s.text[at:], 128))
	if m == nil || s.tools[m[1]] != nil || !pythonTool.MatchString(m[1]) || !s.spend(len(s.text)-at) {
		return 0
	}
	code, closed := strings.CutSuffix(strings.TrimSpace(s.text[at+len(m[0]):]), "}")
	if !closed || !looksLikePython(code) {
		return 0
	}
	notes := []string{fmt.Sprintf(notePythonTool, m[1])}
	return s.add(part{start: at, end: len(s.text), form: formJSON, rank: plain, body: tidyCode(code, 0), notes: notes, open: true})
}
