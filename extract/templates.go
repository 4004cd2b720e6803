package extract

import (
	"encoding/json"
	"errors"
	"fmt"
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
	// tag that closer expands to. Its first group is the parameter's name.
	param  *regexp.Regexp
	closer string
	end    *regexp.Regexp
	// bareKeys reports that its objects are not meant to be valid JSON.
	bareKeys bool
}

// miniMax stands before each tag of MiniMax-M3.
const miniMax = "]<]minimax[>["

// anchored compiles a pattern for the start of a text, in which NAME is a name's group and MM MiniMax's mark.
func anchored(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^` + strings.NewReplacer("NAME", `([\w.-]+)`, "MM", regexp.QuoteMeta(miniMax)).Replace(pattern))
}

var dialects = []dialect{
	{ // Kimi K2
		call: anchored(`(?:<\|tool_calls_section_begin\|>\s*)?<\|tool_call_begin\|>\s*NAME(?::\d+)?\s*<\|tool_call_argument_begin\|>`),
		end:  anchored(`\s*<\|tool_call_end\|>`),
	},
	{ // Kimi K3
		call:   anchored(`(?:<\|open\|>tools<\|sep\|>\s*)?<\|open\|>call tool="NAME"[^<]*<\|sep\|>(?:<\|open\|>json[^<]*<\|sep\|>)?`),
		param:  anchored(`\s*<\|open\|>argument key="NAME"[^<]*<\|sep\|>`),
		closer: "<|close|>argument<|sep|>",
		end:    anchored(`\s*(?:<\|close\|>json<\|sep\|>)?<\|close\|>call<\|sep\|>`),
	},
	{ // DeepSeek V3, R1 and V3.1
		call: anchored("(?:<｜tool▁calls▁begin｜>\\s*)?<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?NAME(?:<｜tool▁sep｜>|\\s*```json)"),
		end:  anchored("\\s*(?:```\\s*)?<｜tool▁call▁end｜>"),
	},
	{ // Gemma 4
		call:     anchored(`<\|tool_call>call:NAME`),
		end:      anchored(`\s*<tool_call\|>`),
		bareKeys: true,
	},
	{ // GLM, and with a mark in each tag Hunyuan 3 and K2 Horizon
		call:   anchored(`<(?:ifm\|)?tool_call(?::\w+)?>\s*NAME\s*(?:<tool_sep(?::\w+)?>)?`),
		param:  anchored(`\s*<(?:ifm\|)?arg_key(?::\w+)?>\s*NAME\s*</[^<>]+>\s*(?:<ifm\|arg_type>[^<]*</[^<>]+>\s*)?<((?:ifm\|)?arg_value(?::\w+)?)>`),
		closer: "</$2>",
		end:    anchored(`\s*</(?:ifm\|)?tool_call(?::\w+)?>`),
	},
	{ // MiniMax-M3
		call:   anchored(`(?:MM<tool_call>\s*)?MM<invoke name="NAME">`),
		param:  miniMaxParam,
		closer: miniMax + "</$1>",
		end:    anchored(`\s*MM</invoke>`),
	},
	{ // Solar Open
		call: anchored(`(?:<\|tool_calls\|>)?<\|tool_call:begin\|>[^<]*<\|tool_call:name\|>NAME<\|tool_call:args\|>`),
		end:  anchored(`\s*<\|tool_call:end\|>`),
	},
	{call: anchored(`<\|START_ACTION\|>`), end: anchored(`\s*<\|END_ACTION\|>`)},              // Command
	{call: anchored(`<\|tools_prefix\|>`), end: anchored(`\s*<\|tools_suffix\|>`)},            // Apertus
	{call: anchored(`<\|tool_call_start\|>`), end: anchored(`\s*<\|tool_call_end\|>`)},        // LFM
	{call: anchored(`<\|content_invoke_tool_json\|>`), end: anchored(`\s*<\|end_message\|>`)}, // Inkling
	{call: anchored(`<\|(?:tool|function)_call\|>`), end: anchored(``)},                       // Granite 3, GigaChat
}

var (
	miniMaxParam = anchored(`\s*MM<NAME>`)
	errTags      = errors.New("the tags of an argument are not whole")
)

// readDialect reads one call in the markup of any of the dialects.
func (s *scanner) readDialect(at int) int {
	if !starts(s.text[at:], "<|", "<｜", "<tool_call", "<ifm|", miniMax) || at > 0 && starts(s.text[at-1:], `"`, "'") {
		return 0
	}
	for _, d := range dialects {
		m := s.match(d.call, at, 300)
		if m == nil {
			continue
		}
		p := part{start: at, end: at + len(m[0]), form: formTemplate}
		switch {
		case len(m) == 1:
			if !s.readPythonCalls(&p, p.end) {
				s.readValues(&p, p.end)
			}
		case s.follows(p.end, "{") || d.param == nil && s.match(d.end, p.end, 300) == nil:
			s.readArguments(&p, m[1], p.end)
			if d.bareKeys {
				p.notes = slices.DeleteFunc(p.notes, func(note string) bool { return note == noteRepaired })
			}
		case s.match(d.end, p.end, 300) != nil:
			p.err = s.tools.addCall(&p, m[1], nil)
		case s.match(d.param, p.end, 300) != nil:
			s.readPairs(&p, d, m[1])
		case strings.HasSuffix(m[0], ">"):
			p.err, p.open = errCut, true
		default:
			continue // <tool_call> has other uses
		}
		if end := s.match(d.end, p.end, 300); end != nil {
			p.end += len(end[0])
		} else {
			s.lacksCloser(&p, "")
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
	afterWord := p.start >= 2 && s.text[p.start-1] == ' ' && isWordByte(s.text[p.start-2])
	return afterWord && (p.err != nil && !p.open || s.inSentence(p.start, p.end)) && s.spend(p.end-p.start)
}

// readPairs adds a call whose arguments are names and texts between tags.
func (s *scanner) readPairs(p *part, d dialect, written string) {
	var args []string
	for m := s.match(d.param, p.end, 300); m != nil; m = s.match(d.param, p.end, 300) {
		closer := d.param.ReplaceAllString(m[0], d.closer)
		text, _, closed := strings.Cut(s.text[p.end+len(m[0]):], closer)
		if !closed {
			p.err, p.open = errCut, true
			return
		}
		p.end += len(m[0]) + len(text) + len(closer)
		value := s.tools.find(written).typed(m[1], text)
		if miniMaxParam.MatchString(head(text, 300)) {
			value, _ = miniMaxValue(text, 0)
		}
		args = append(args, member(m[1], value))
	}
	if s.match(d.end, p.end, 300) == nil {
		p.open = s.atEnd(p.end)
		if s.follows(p.end, "<", "]") { // an argument would be lost
			p.err, p.open = errTags, true
			return
		}
	}
	p.err = s.tools.addCall(p, written, objectOf(args...))
}

// miniMaxValue reads a list or an object that is written as nested tags, or else
// text up to the next tag. It returns what follows.
func miniMaxValue(text string, depth int) (value json.RawMessage, rest string) {
	var fields []string
	var items []json.RawMessage
	for m := miniMaxParam.FindStringSubmatch(head(text, 300)); m != nil && depth < maxDepth; m = miniMaxParam.FindStringSubmatch(head(text, 300)) {
		value, text = miniMaxValue(text[len(m[0]):], depth+1)
		text = strings.TrimPrefix(strings.TrimLeft(text, " \n"), miniMax+"</"+m[1]+">")
		fields = append(fields, member(m[1], value))
		if m[1] == "item" {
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
	return objectOf(fields...), text
}

var (
	harmonyChannel   = regexp.MustCompile(`<\|channel\|>\s*(\w+)`)
	harmonyRecipient = regexp.MustCompile(`\bto=([\w./-]+)`)
	strippedCall     = regexp.MustCompile(`^assistant(?:commentary|analysis) to=([\w./-]+?) ?(?:json|code)?\s*\{`)
)

// readHarmony reads the header of one of gpt-oss's messages. A message to a tool
// is a call, one from a tool an observation, and the analysis channel reasoning.
// Muse has the same headers: it reasons to=self, and writes its calls as elements.
func (s *scanner) readHarmony(at int) int {
	begun := at < 2 && strings.HasPrefix(s.text[at:], "to=") // the template wrote the header's start
	if !starts(s.text[at:], "<|start|>", "<|channel|>") && !begun {
		return 0
	}
	header, _, ok := strings.Cut(head(s.text[at:], 256), "<|message|>")
	if !ok {
		return 0
	}
	body := at + len(header) + len("<|message|>")
	first := !s.channels
	s.channels = true
	channel, recipient := harmonyChannel.FindStringSubmatch(header), harmonyRecipient.FindStringSubmatch(header)
	switch {
	case strings.HasPrefix(header, "<|start|>") && !strings.HasPrefix(header, "<|start|>assistant"):
		s.add(part{start: at, end: body, observed: certain})
		return s.hide(at, s.messageEnd(body))
	case first && strings.HasSuffix(s.text[:at], "<|end|>"):
		s.dropReasoning(at) // the template wrote the analysis channel's header
	}
	switch {
	case recipient != nil && recipient[1] != "self" && recipient[1] != "user" && !s.follows(body, "<atem:"):
		return s.readHarmonyCall(at, recipient[1], body)
	case channel != nil && channel[1] == "analysis", recipient != nil && recipient[1] == "self":
		s.reasoned = true
		return s.hide(at, s.messageEnd(body))
	}
	return s.hide(at, body)
}

// messageEnd returns the place of the token that ends the message at at.
func (s *scanner) messageEnd(at int) int {
	for ; at < len(s.text); at++ {
		if s.text[at] == '<' && starts(s.text[at:], "<|end|>", "<|start|>", "<|channel|>", "<|call|>", "<|return|>", "<|eom|>") {
			break
		}
	}
	return at
}

// readHarmonyCall reads a message to a tool. The model sees it again in plain
// text, since servers refuse control tokens in a conversation.
func (s *scanner) readHarmonyCall(at int, recipient string, body int) int {
	p := part{start: at, end: body, form: formHarmony}
	switch {
	case recipient == "python" && !s.follows(body, "{"):
		s.readCode(&p, body)
		s.replace(at, p.end, "\n```python\n"+p.body+"\n```\n")
		return s.add(p)
	case s.follows(body, endTokens...):
		p.err = s.tools.addCall(&p, recipient, nil)
	default:
		s.readArguments(&p, recipient, body)
	}
	if p.err != nil {
		p.end = s.messageEnd(p.end)
		s.hide(at, body)
	} else {
		s.replace(at, p.end, fmt.Sprintf("\n{\"name\": %s, \"arguments\": %s}\n", quote(p.calls[0].Name), p.calls[0].Args))
	}
	return s.add(p)
}

// readStrippedHarmony reads what is left of the channels when a server removes
// the control tokens: "analysis...assistantfinal...".
func (s *scanner) readStrippedHarmony(at int) int {
	const final = "assistantfinal"
	switch rest := s.text[at:]; {
	case at == 0 && strings.HasPrefix(rest, "analysis") && len(rest) > 8 && rest[8] >= 'A' && rest[8] <= 'Z':
		s.thinking = 0
	case strings.HasPrefix(rest, final) && (s.thinking == 0 || at == 0):
		return s.dropReasoning(at + len(final))
	case strings.HasPrefix(rest, "assistant") && s.match(strippedCall, at, 200) != nil:
		if s.thinking == 0 {
			s.dropReasoning(at)
		}
		m := s.match(strippedCall, at, 200)
		return s.readHarmonyCall(at, m[1], at+len(m[0])-1)
	}
	return 0
}
