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
	if next := s.skipSpace(at + 1); next == len(s.text) || s.text[next] == '[' || !jsonStart.MatchString(head(s.text[at:], 200)) {
		return 0
	}
	v := parseJSON(s.text, at)
	p := part{start: at, end: v.end, form: formJSON, rank: plain, open: v.open}
	if v.err != nil {
		if end := s.readPythonTool(at); end > 0 {
			return end
		}
		if m := callStart.FindStringSubmatch(head(s.text[at:], 200)); m != nil && (m[2] != "" || s.tools.knows(m[1])) {
			p.err, p.open, p.end = v.err, errors.Is(v.err, errCut), s.brokenEnd(v.end, "\n\n")
			return s.add(p)
		}
		if s.spend(v.end - at) {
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
	if end, closed := s.skip(v.end, "</tool_call>"); closed {
		p.end, p.form, p.notes = end, formJSON|formHermes, append(p.notes, noteTags)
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

// brokenEnd returns where a call that went wrong at at ends: after its closer, or
// with the text. What lies between may be the inside of a string.
func (s *scanner) brokenEnd(at int, closer string) int {
	if i := strings.Index(s.text[at:], closer); i >= 0 {
		return at + i + len(closer)
	}
	return len(s.text)
}

// addCalls adds the calls in raw to p: one, a list, or either in an envelope.
// Markup around raw makes it sure that a call is meant.
func (b toolbox) addCalls(p *part, raw json.RawMessage, sure bool, depth int) error {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	if depth > 4 || json.Unmarshal(raw, &object) != nil && json.Unmarshal(raw, &list) != nil || len(list)+len(object) == 0 {
		return errNoCall
	}
	for _, item := range list {
		if err := b.addCalls(p, item, sure, depth+1); err != nil {
			return err
		}
	}
	if list != nil {
		return nil
	}
	for _, key := range envelopeKeys {
		if inner := object[key]; len(inner) > 0 && (inner[0] == '{' || inner[0] == '[') {
			return b.addCalls(p, inner, sure || key == "tool_calls" || key == "function_call", depth+1)
		}
	}
	return b.addObject(p, object, sure)
}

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
	case args != nil && (sure || t != nil && !describes || len(object) == 0 && holdsObject(args)):
		return b.addCall(p, written, args)
	case args != nil || t == nil && !sure:
		return errNoCall
	}
	var flat arguments // the arguments stand beside the name
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !sure && !t.takes(key) {
			return errNoCall
		}
		flat = append(flat, argument{key, object[key]})
	}
	if len(flat) > 0 {
		p.notes = append(p.notes, fmt.Sprintf(noteShape, head(name, 80)))
	}
	return b.addCall(p, written, flat.object())
}

func holdsObject(args json.RawMessage) bool { return prefix(string(args), "{", `"{`) != "" }

// readValues adds the calls in the JSON values that follow at, which commas or
// semicolons may part. It sets p.end, and p.err if one cannot be read.
func (s *scanner) readValues(p *part, at int) {
	for more := true; more; {
		v := parseJSON(s.text, at)
		if s.takeValue(p, v) {
			p.err = s.tools.addCalls(p, v.raw, true, 0)
		}
		at, _ = s.skip(v.end, ";", ",")
		_, more = s.skip(at, "{")
		more = more && p.err == nil
	}
	if end, stray := s.skip(p.end, "}"); stray && p.err == nil {
		p.end, p.notes = end, append(p.notes, noteRepaired)
	}
}

// readArguments adds a call of name with the JSON value at at.
func (s *scanner) readArguments(p *part, name string, at int) {
	if v := parseJSON(s.text, at); s.takeValue(p, v) {
		p.err = s.tools.addCall(p, name, v.raw)
	}
}

// takeValue extends p over v, and reports whether v could be read.
func (s *scanner) takeValue(p *part, v value) bool {
	p.end, p.err, p.open = v.end, v.err, v.open || errors.Is(v.err, errCut)
	if v.repaired {
		p.notes = append(p.notes, noteRepaired)
	}
	return v.err == nil
}
