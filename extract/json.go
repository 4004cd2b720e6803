package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	nameKeys = []string{"name", "tool", "tool_name", "function", "function_name", "action", "recipient_name"}
	argKeys  = []string{"arguments", "parameters", "args", "params", "input", "action_input", "tool_input", "tool_args", "kwargs"}
	// envelopeKeys hold a call or a list of calls.
	envelopeKeys = []string{"tool_calls", "tool_call", "function_call", "function", "tool_uses", "action"}
	// asideKeys may stand beside a call without making it data.
	asideKeys = []string{"id", "type", "index", "call_id", "tool_call_id", "thought", "thoughts", "reasoning"}

	callStart = regexp.MustCompile(`^[\[\s]*\{\s*["']?(?:name|tool|tool_name|action)["']?\s*:\s*["']([^"'\n]+)["']\s*(,\s*["']?(?:arguments|action_input))?`)
	jsonStart = regexp.MustCompile(`^(?:\[\s*)?\{\s*(?:["']|\w+\s*:)`)

	errNoCall = errors.New(`it is not of the form {"name": ..., "arguments": {...}}`)
)

// readJSON reads JSON in the prose. Data is skipped whole, so that neither a
// call nor a marker inside it counts.
func (s *scanner) readJSON(at int) int {
	if s.follows(at+1, "[") || !jsonStart.MatchString(head(s.text[at:], 200)) {
		return 0
	}
	v := parseJSON(s.text, at)
	p := part{start: at, end: v.end, form: formJSON, rank: plain, open: v.open}
	if v.err != nil {
		if end := s.readPythonTool(at); end > 0 {
			return end
		}
		if m := s.match(callStart, at, 200); m != nil && (m[2] != "" || s.tools.find(m[1]) != nil) {
			p.err, p.open, p.end = v.err, errors.Is(v.err, errCut), s.brokenEnd(v.end, "\n\n")
			return s.add(p)
		}
		if s.spend(v.end - at) { // it may be prose, with an action inside the brackets
			return 0
		}
		return v.end
	}
	if s.tools.addCalls(&p, v.raw, false, 0) != nil {
		return v.end
	}
	if v.repaired {
		p.notes = append(p.notes, noteRepaired)
	}
	if s.skip(&p.end, "</tool_call>") {
		p.form, p.notes = formJSON|formHermes, append(p.notes, noteTags)
	} else if s.inSentence(at, v.end) {
		p.rank, p.notes = guessed, append(p.notes, noteInline)
	}
	return s.add(p)
}

// inSentence reports whether words stand on both sides of the text from start to end.
func (s *scanner) inSentence(start, end int) bool {
	after := strings.TrimLeft(head(s.text[end:], 16), " ,")
	return !s.startsLine(start) && word(after) != ""
}

// brokenEnd returns where a call that went wrong at at ends: after its closer, if it
// has one, or with the text. What lies between may be the inside of a string.
func (s *scanner) brokenEnd(at int, closer string) int {
	if i := strings.Index(s.text[at:], closer); i >= 0 && closer != "" {
		return at + i + len(closer)
	}
	return len(s.text)
}

// lacksCloser deals with a call after which its closing tag does not follow.
func (s *scanner) lacksCloser(p *part, closer string) {
	if p.err != nil {
		p.end = s.brokenEnd(p.end, closer)
	} else {
		p.notes = append(p.notes, noteTags)
	}
}

// addCalls adds the calls in raw to p: one, a list, or either in an envelope.
// Markup around raw makes it sure that a call is meant.
func (b toolbox) addCalls(p *part, raw json.RawMessage, sure bool, depth int) error {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	if depth > 4 || json.Unmarshal(raw, &object) != nil && json.Unmarshal(raw, &list) != nil || len(list)+len(object) == 0 {
		return errNoCall
	}
	for _, key := range envelopeKeys {
		if starts(string(object[key]), "{", "[") {
			return b.addCalls(p, object[key], sure || key == "tool_calls" || key == "function_call", depth+1)
		}
	}
	if list == nil {
		return b.addObject(p, object, sure)
	}
	for _, item := range list {
		if err := b.addCalls(p, item, sure, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// addObject adds the call that object is. Unless that is sure, it must not be data
// that happens to have a name, nor the description of a tool.
func (b toolbox) addObject(p *part, object map[string]json.RawMessage, sure bool) error {
	take := func(keys []string) json.RawMessage {
		for _, key := range keys {
			if raw, ok := object[key]; ok {
				delete(object, key)
				return raw
			}
		}
		return nil
	}
	if keys := slices.Collect(maps.Keys(object)); len(keys) == 1 && b[keys[0]] != nil && !slices.Contains(nameKeys, keys[0]) {
		p.notes = append(p.notes, fmt.Sprintf(noteShape, keys[0]))
		return b.addCall(p, keys[0], object[keys[0]])
	}
	var written string
	if json.Unmarshal(take(nameKeys), &written) != nil {
		return errNoCall
	}
	name, _ := b.resolve(written)
	t, args := b[name], take(argKeys)
	maps.DeleteFunc(object, func(key string, _ json.RawMessage) bool {
		return slices.Contains(asideKeys, key) && (args != nil || !t.takes(key))
	})
	_, describes := object["description"]
	switch {
	case args != nil && (sure || t != nil && !describes || len(object) == 0 && starts(string(args), "{", `"{`)):
		return b.addCall(p, written, args)
	case args != nil || t == nil && !sure:
		return errNoCall
	}
	var flat []string // the arguments stand beside the name
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !sure && !t.takes(key) {
			return errNoCall
		}
		flat = append(flat, member(key, object[key]))
	}
	if len(flat) > 0 {
		p.notes = append(p.notes, fmt.Sprintf(noteShape, head(name, 80)))
	}
	return b.addCall(p, written, objectOf(flat...))
}

// readValues adds the calls in the JSON values that follow at, which commas or
// semicolons may part. It sets p.end, and p.err if one cannot be read.
func (s *scanner) readValues(p *part, at int) {
	for more := true; more; more = p.err == nil && s.follows(at, "{") {
		if raw := s.readValue(p, at); p.err == nil {
			p.err = s.tools.addCalls(p, raw, true, 0)
		}
		at = p.end
		s.skip(&at, ";", ",")
	}
	if p.err == nil && s.skip(&p.end, "}") { // one bracket too many
		p.notes = append(p.notes, noteRepaired)
	}
}

// readArguments adds a call of name with the JSON value at at.
func (s *scanner) readArguments(p *part, name string, at int) {
	if raw := s.readValue(p, at); p.err == nil {
		p.err = s.tools.addCall(p, name, raw)
	}
}

// readValue extends p over the JSON value at at, and sets p.err if it cannot be read.
func (s *scanner) readValue(p *part, at int) json.RawMessage {
	v := parseJSON(s.text, at)
	p.end, p.err, p.open = v.end, v.err, v.open || errors.Is(v.err, errCut)
	if v.repaired {
		p.notes = append(p.notes, noteRepaired)
	}
	return v.raw
}
