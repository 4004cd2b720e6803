package extract

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// A dialect is the way in which one family's chat template writes a call.
type dialect struct {
	// call matches all that precedes the arguments. Its group is the tool's name.
	// Without a group, what follows is whole calls, as JSON or as Python.
	call *regexp.Regexp
	// param, if set, matches all that precedes a value, which is text up to the
	// tag that closer returns. Its group is the parameter's name.
	param  *regexp.Regexp
	closer func(opener, name string) string
	end    *regexp.Regexp
	// bareKeys reports that its objects are not meant to be valid JSON.
	bareKeys bool
}

// miniMax stands before each tag of MiniMax-M3.
const miniMax = "]<]minimax[>["

func start(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^` + strings.NewReplacer("NAME", `([\w.-]+)`, "MM", regexp.QuoteMeta(miniMax)).Replace(pattern))
}

var dialects = []dialect{
	{ // Kimi K2
		call: start(`(?:<\|tool_calls_section_begin\|>\s*)?<\|tool_call_begin\|>\s*NAME(?::\d+)?\s*<\|tool_call_argument_begin\|>`),
		end:  start(`\s*<\|tool_call_end\|>`),
	},
	{ // Kimi K3
		call:   start(`(?:<\|open\|>tools<\|sep\|>\s*)?<\|open\|>call tool="NAME"[^<]*<\|sep\|>(?:<\|open\|>json[^<]*<\|sep\|>)?`),
		param:  start(`\s*<\|open\|>argument key="NAME"[^<]*<\|sep\|>`),
		closer: func(string, string) string { return "<|close|>argument<|sep|>" },
		end:    start(`\s*(?:<\|close\|>json<\|sep\|>)?<\|close\|>call<\|sep\|>`),
	},
	{ // DeepSeek V3, R1 and V3.1
		call: start("(?:<｜tool▁calls▁begin｜>\\s*)?<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?NAME(?:<｜tool▁sep｜>|\\s*```json)"),
		end:  start("\\s*(?:```\\s*)?<｜tool▁call▁end｜>"),
	},
	{ // Gemma 4
		call:     start(`<\|tool_call>call:NAME`),
		end:      start(`\s*<tool_call\|>`),
		bareKeys: true,
	},
	{ // GLM, and with a mark in each tag Hunyuan 3 and K2 Horizon
		call:  start(`<(?:ifm\|)?tool_call(?::\w+)?>\s*NAME\s*(?:<tool_sep(?::\w+)?>)?`),
		param: start(`\s*<(?:ifm\|)?arg_key(?::\w+)?>\s*NAME\s*</[^<>]+>\s*(?:<ifm\|arg_type>[^<]*</[^<>]+>\s*)?<(?:ifm\|)?arg_value(?::\w+)?>`),
		closer: func(opener, _ string) string {
			return "</" + opener[strings.LastIndexByte(opener, '<')+1:]
		},
		end: start(`\s*</(?:ifm\|)?tool_call(?::\w+)?>`),
	},
	{ // MiniMax-M3
		call:   start(`(?:MM<tool_call>\s*)?MM<invoke name="NAME">`),
		param:  miniMaxParam,
		closer: func(_, name string) string { return miniMax + "</" + name + ">" },
		end:    start(`\s*MM</invoke>`),
	},
	{ // Solar Open
		call: start(`(?:<\|tool_calls\|>)?<\|tool_call:begin\|>[^<]*<\|tool_call:name\|>NAME<\|tool_call:args\|>`),
		end:  start(`\s*<\|tool_call:end\|>`),
	},
	{call: start(`<\|START_ACTION\|>`), end: start(`\s*<\|END_ACTION\|>`)},              // Command
	{call: start(`<\|tools_prefix\|>`), end: start(`\s*<\|tools_suffix\|>`)},            // Apertus
	{call: start(`<\|tool_call_start\|>`), end: start(`\s*<\|tool_call_end\|>`)},        // LFM
	{call: start(`<\|content_invoke_tool_json\|>`), end: start(`\s*<\|end_message\|>`)}, // Inkling
	{call: start(`<\|(?:tool|function)_call\|>`), end: start(``)},                       // Granite 3, GigaChat
}

var (
	miniMaxParam = start(`\s*MM<NAME>`)
	errTags      = errors.New("the tags of an argument are not whole")
)

// readDialect reads one call in the markup of any of the dialects.
func (s *scanner) readDialect(at int) int {
	if prefix(s.text[at:], "<|", "<｜", "<tool_call", "<ifm|", miniMax) == "" || at > 0 && prefix(s.text[at-1:], `"`, "'") != "" {
		return 0
	}
	for _, d := range dialects {
		m := s.match(d.call, at)
		if m == nil {
			continue
		}
		p := part{start: at, end: at + len(m[0]), form: formTemplate}
		_, object := s.skip(p.end, "{")
		switch {
		case len(m) == 1:
			if !s.readPythonCalls(&p, p.end) {
				s.readValues(&p, p.end)
			}
		case object || d.param == nil && s.match(d.end, p.end) == nil:
			s.readArguments(&p, m[1], p.end)
			if d.bareKeys {
				p.notes = slices.DeleteFunc(p.notes, func(note string) bool { return note == noteRepaired })
			}
		case s.match(d.end, p.end) != nil || s.match(d.param, p.end) != nil:
			s.readPairs(&p, d, m[1])
		case strings.HasSuffix(m[0], ">"):
			p.err, p.open = errCut, true
		default:
			continue // <tool_call> has other uses
		}
		if end := s.match(d.end, p.end); end != nil {
			p.end += len(end[0])
		} else if p.err != nil {
			p.end = len(s.text) // what follows may be the inside of a string
		} else {
			p.notes = append(p.notes, noteTags)
		}
		if s.inProse(p) {
			return at + 1
		}
		return s.add(p)
	}
	return 0
}

// inProse reports whether p is only a part of a sentence about such markup.
func (s *scanner) inProse(p part) bool {
	if p.start < 2 || s.text[p.start-1] != ' ' || !isWordByte(s.text[p.start-2]) {
		return false
	}
	return (p.err != nil && !p.open || s.inSentence(p.start, p.end)) && s.spend(p.end-p.start)
}

func (s *scanner) match(pattern *regexp.Regexp, at int) []string {
	if pattern == nil {
		return nil
	}
	return pattern.FindStringSubmatch(head(s.text[at:], 300))
}

// readPairs adds a call whose arguments are names and texts between tags.
func (s *scanner) readPairs(p *part, d dialect, written string) {
	name, _ := s.tools.resolve(written)
	var args arguments
	for m := s.match(d.param, p.end); m != nil; m = s.match(d.param, p.end) {
		closer := d.closer(m[0], m[1])
		text, _, closed := strings.Cut(s.text[p.end+len(m[0]):], closer)
		if !closed {
			p.err, p.open = errCut, true
			return
		}
		p.end += len(m[0]) + len(text) + len(closer)
		value := s.tools[name].typed(m[1], text)
		if miniMaxParam.MatchString(head(text, 300)) {
			value, _ = miniMaxValue(text, 0)
		}
		args = append(args, argument{m[1], value})
	}
	if s.match(d.end, p.end) == nil {
		if p.open = s.atEnd(p.end); prefix(s.text[s.skipSpace(p.end):], "<", "]") != "" { // an argument would be lost
			p.err, p.open = errTags, true
			return
		}
	}
	p.err = s.tools.addCall(p, written, args.object())
}

// miniMaxValue reads a list or an object that is written as nested tags, or else
// text up to the next tag. It returns what follows.
func miniMaxValue(text string, depth int) (value json.RawMessage, rest string) {
	var fields arguments
	var items []json.RawMessage
	for m := miniMaxParam.FindStringSubmatch(head(text, 300)); m != nil && depth < maxDepth; m = miniMaxParam.FindStringSubmatch(head(text, 300)) {
		value, text = miniMaxValue(text[len(m[0]):], depth+1)
		text = strings.TrimPrefix(strings.TrimLeft(text, " \n"), miniMax+"</"+m[1]+">")
		if fields = append(fields, argument{m[1], value}); m[1] == "item" {
			items = append(items, value)
		}
	}
	switch {
	case fields == nil:
		plain, _, _ := strings.Cut(text, miniMax)
		return (*tool)(nil).typed("", plain), text[len(plain):]
	case len(items) == len(fields):
		value, _ = json.Marshal(items) // all of it is JSON already
		return value, text
	}
	return fields.object(), text
}
