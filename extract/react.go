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

// readLabel reads a line that starts with an observation's label or one of ReAct's.
func (s *scanner) readLabel(at int) int {
	// The first letter spares most lines the patterns.
	first := head(strings.TrimLeft(head(s.text[at:], 48), " \t>#*_"), 1)
	if strings.ContainsAny(first, "oOtTeEcCrRsS") {
		return s.readObservation(at)
	}
	if !strings.ContainsAny(first, "aAfF") {
		return 0
	}
	if label := s.match(reactAction, at, 48); label != nil {
		return s.readReActCall(at, at+len(label[0]))
	}
	if label := s.match(reactFinal, at, 48); label != nil {
		s.readFinalAnswer(at, at+len(label[0]))
	}
	return 0
}

// readReActCall reads what follows "Action:": a call in Python, or a tool's name
// with its input on the next line.
func (s *scanner) readReActCall(start, at int) int {
	p := part{start: start, form: formReAct}
	if s.readPythonCall(&p, at) {
		return s.add(p)
	}
	p.end = lineEnd(s.text, at)
	name := strings.Trim(s.text[at:p.end], " \t\r`*[]\"'.")
	label, t := s.match(reactInput, p.end, 64), s.tools.find(name)
	switch {
	case name == "" || len(name) > 128 || t == nil && (label == nil || strings.Contains(name, " ")):
		return 0 // a sentence, not a tool's name
	case label == nil && len(t.params()) > 0:
		return 0
	case label == nil:
		p.err, p.open = s.tools.addCall(&p, name, nil), s.atEnd(p.end)
	case t == nil && s.follows(p.end+len(label[0]), "```py"):
		return 0 // an invented tool for running Python: the fence is the action
	default:
		s.readReActInput(&p, name, p.end+len(label[0]))
	}
	return s.add(p)
}

// readReActInput adds a call whose input is an object, or else the text up to the next label.
func (s *scanner) readReActInput(p *part, name string, at int) {
	inner := at
	fenced := s.skip(&inner, "```json", "```", "`")
	if s.follows(inner, "{") {
		s.readArguments(p, name, inner)
		if p.err != nil {
			p.end = s.nextLabel(p.end)
		} else if fenced {
			s.skip(&p.end, "```", "`")
		}
		return
	}
	p.end = s.nextLabel(at)
	p.open = p.end == len(s.text)
	text := strings.TrimSpace(s.text[at:p.end])
	if strings.HasPrefix(text, "```") && strings.HasSuffix(text, "\n```") {
		text = strings.TrimSpace(text[lineEnd(text, 0) : len(text)-3])
	}
	args := quote(text)
	switch v, t := parseJSON(text, 0), s.tools.find(name); {
	case v.err == nil && v.rest == "" && starts(text, `"`, "'", "[", "None", "null"):
		args = v.raw
	case len(t.params()) > 0 && text != "":
		args = t.typed(t.params()[0], text)
	case t != nil && len(t.schemas()) == 0:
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
		p.err = s.tools.addCall(&p, finalAnswer, objectOf(member(param, quote(text))))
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
