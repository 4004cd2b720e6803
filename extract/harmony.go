package extract

import (
	"fmt"
	"regexp"
	"strings"
)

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
	if prefix(s.text[at:], "<|start|>", "<|channel|>") == "" && !begun {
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
	_, elements := s.skip(body, "<atem:")
	switch {
	case recipient != nil && recipient[1] != "self" && recipient[1] != "user" && !elements:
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
		if s.text[at] == '<' && prefix(s.text[at:], "<|end|>", "<|start|>", "<|channel|>", "<|call|>", "<|return|>", "<|eom|>") != "" {
			break
		}
	}
	return at
}

// readHarmonyCall reads a message to a tool. The model sees it again in plain
// text, since servers refuse control tokens in a conversation.
func (s *scanner) readHarmonyCall(at int, recipient string, body int) int {
	p := part{start: at, end: body, form: formHarmony}
	_, object := s.skip(body, "{")
	_, ended := s.skip(body, endTokens...)
	switch {
	case recipient == "python" && !object:
		s.readCode(&p, body)
		s.replace(at, p.end, "\n```python\n"+p.body+"\n```\n")
		return s.add(p)
	case ended:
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
	if rest := s.text[at:]; at == 0 && strings.HasPrefix(rest, "analysis") && len(rest) > 8 && rest[8] >= 'A' && rest[8] <= 'Z' {
		s.thinking = 0
	} else if strings.HasPrefix(rest, final) && (s.thinking == 0 || at == 0) {
		return s.dropReasoning(at + len(final))
	} else if !strings.HasPrefix(rest, "assistant") {
		return 0
	} else if m := strippedCall.FindStringSubmatch(head(rest, 200)); m != nil {
		if s.thinking == 0 {
			s.dropReasoning(at)
		}
		return s.readHarmonyCall(at, m[1], at+len(m[0])-1)
	}
	return 0
}
