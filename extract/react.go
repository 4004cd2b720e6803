package extract

import (
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/reasoning"
)

var (
	reactAction = regexp.MustCompile(`^(?i)[ \t*#]*action(?: \d+)?\**:\**[ \t]*`)
	reactInput  = regexp.MustCompile(`^(?i)[\s*#]*action[ _]input(?: \d+)?\**:\**[ \t]*`)
	reactFinal  = regexp.MustCompile(`^(?i)[ \t*#]*final answer\**:\**`)
	reactLabel  = regexp.MustCompile(`^(?i)[ \t*#]*(?:thought|action|final answer|observation)(?: \d+)?\**:`)
)

// readLabel reads a line that starts with one of ReAct's labels.
func (s *scanner) readLabel(at int) int {
	line := head(s.text[at:], 48)
	if sure, n := observation(line); sure != 0 {
		return s.add(part{start: at, end: at + n, observed: sure})
	}
	if first := strings.TrimLeft(line, " \t*#"); first == "" || !strings.Contains("aAfF", first[:1]) {
		return 0
	}
	if label := reactAction.FindString(line); label != "" {
		return s.readReActCall(at, at+len(label))
	}
	if label := reactFinal.FindString(line); label != "" {
		s.readFinalAnswer(at, at+len(label))
	}
	return 0
}

func (s *scanner) readReActCall(start, at int) int {
	p := part{start: start, form: formReAct}
	if s.readPythonCall(&p, at) {
		return s.add(p)
	}
	p.end = lineEnd(s.text, at)
	name := strings.Trim(s.text[at:p.end], " \t\r`*[]\"'.")
	label := reactInput.FindString(head(s.text[p.end:], 64))
	switch {
	case name == "" || len(name) > 128 || !s.tools.knows(name) && (label == "" || strings.Contains(name, " ")):
		return 0
	case label != "":
		s.readReActInput(&p, name, p.end+len(label))
	default:
		if resolved, _ := s.tools.resolve(name); len(s.tools[resolved].params()) > 0 {
			return 0
		}
		p.err, p.open = s.tools.addCall(&p, name, nil), s.atEnd(p.end)
	}
	if p.end == 0 {
		return 0
	}
	return s.add(p)
}

func (s *scanner) readReActInput(p *part, name string, at int) {
	inner, fenced := s.skip(at, "```json", "```", "`")
	if _, object := s.skip(inner, "{"); object {
		if s.readArguments(p, name, inner); p.err != nil {
			p.end = s.nextLabel(p.end)
		} else if fenced {
			p.end, _ = s.skip(p.end, "```", "`")
		}
		return
	}
	if _, code := s.skip(at, "```py"); code && !s.tools.knows(name) {
		p.end = 0 // an invented tool for running Python: the fence is the action
		return
	}
	p.end = s.nextLabel(at)
	p.open = p.end == len(s.text)
	text := strings.TrimSpace(s.text[at:p.end])
	if strings.HasPrefix(text, "```") && strings.HasSuffix(text, "\n```") {
		text = strings.TrimSpace(text[lineEnd(text, 0) : len(text)-3])
	}
	args := quote(text)
	if v := parseJSON(text, 0); v.err == nil && v.end == len(text) && prefix(text, `"`, "'", "[", "None", "null") != "" {
		args = v.raw
	} else if resolved, _ := s.tools.resolve(name); len(s.tools[resolved].params()) > 0 && text != "" {
		args = s.tools[resolved].typed(s.tools[resolved].params()[0], text)
	} else if s.tools[resolved] != nil && len(s.tools[resolved].schemas()) == 0 {
		args = nil // "none", "N/A" and the like
	}
	p.err = s.tools.addCall(p, name, args)
}

// readFinalAnswer records the answer without taking it, since a block inside it
// is the better action.
func (s *scanner) readFinalAnswer(start, at int) {
	p := part{start: start, end: s.nextLabel(at), form: formReAct, rank: lastResort, notes: []string{noteFinal}}
	p.open = p.end == len(s.text)
	if text := strings.TrimSpace(trimEndMarker(s.text[at:p.end], "")); text != "" {
		param := "answer"
		if params := s.tools[finalAnswer].params(); len(params) > 0 {
			param = params[0]
		}
		p.err = s.tools.addCall(&p, finalAnswer, arguments{{param, quote(text)}}.object())
		s.add(p)
	}
}

// nextLabel returns the start of the next line with a label, or the text's end.
func (s *scanner) nextLabel(at int) int {
	for at = lineEnd(s.text, at) + 1; at < len(s.text); at = lineEnd(s.text, at) + 1 {
		if line := head(s.text[at:], 48); reactLabel.MatchString(line) || reasoning.Closer(line, "") != "" {
			return at
		}
	}
	return len(s.text)
}
