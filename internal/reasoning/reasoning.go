// Package reasoning knows how models mark their reasoning within a reply's text,
// and parts it from the answer.
//
// A [Splitter] serves a reply that arrives in pieces, and [Strip] one that is
// whole. A reader that must tell a tag from the mention of one, as in a string,
// finds the tags with [Opener] and [Closer] and judges each itself.
package reasoning

import (
	"regexp"
	"strings"
)

// Most models use these tags.
const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// A pair is the tags of one family of models.
type pair struct {
	opener, closer string
}

var pairs = []pair{
	{thinkOpen, thinkClose},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"},
	{"<mm:think>", "</mm:think>"},
	{"<think:opensource>", "</think:opensource>"},
	{"<ifm|think>", "</ifm|think>"},
	{"<ifm|think_fast>", "</ifm|think_fast>"},
	{"<ifm|think_faster>", "</ifm|think_faster>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"},
	{"<|START_THINKING|>", "<|END_THINKING|>"},
	{"<|channel>thought", "<channel|>"},
	{"<|open|>think<|sep|>", "<|close|>think<|sep|>"},
	{"<|inner_prefix|>", "<|inner_suffix|>"},
	{"<|think|>", "<|end|>"},
	{"<|content_thinking|>", "<|end_message|>"},
}

// Opener returns the tag with which text starts if it opens reasoning, or "".
func Opener(text string) string {
	for _, p := range pairs {
		if startsWith(text, p.opener) {
			return text[:len(p.opener)]
		}
	}
	return ""
}

// Closer returns the tag with which text starts if it ends the reasoning that
// opener began, or "". The opener may be empty, since many chat templates write
// it themselves.
func Closer(text, opener string) string {
	for _, p := range pairs {
		if startsWith(text, p.closer) && p.closes(opener) {
			return text[:len(p.closer)]
		}
	}
	return ""
}

// closes reports whether p's closer ends the reasoning that opener began.
func (p pair) closes(opener string) bool {
	if opener == "" {
		// <|end|> and <|end_message|> end any message, and so reasoning only after their opener.
		return p.closer != "<|end|>" && p.closer != "<|end_message|>"
	}
	// Models mix up the closers that look like XML, so they stand for one another.
	return startsWith(opener, p.opener) || strings.HasPrefix(p.closer, "</") && opener[0] == '<' && opener[1] != '|'
}

// startsWith is like [strings.HasPrefix], but a tag in angle brackets may be in any case.
func startsWith(text, tag string) bool {
	if len(text) < len(tag) || text[0] != tag[0] {
		return false
	}
	return text[:len(tag)] == tag || tag[0] == '<' && strings.EqualFold(text[:len(tag)], tag)
}

var upToCloser = regexp.MustCompile(`(?is)^.*(?:</think(?:ing)?>|\[/THINK\])`)

// Strip returns what follows the last of the common closing tags. It needs no
// opener, and leaves the rarer tags alone, since it cannot tell a tag from code.
func Strip(text string) string { return upToCloser.ReplaceAllString(text, "") }

// HasCloser reports whether text holds </think>.
func HasCloser(text string) bool { return strings.Contains(text, thinkClose) }

// LacksOpener reports whether text closes reasoning that it never opens, which
// shows a chat template that writes the opening tag itself.
func LacksOpener(text string) bool { return HasCloser(text) && !strings.Contains(text, thinkOpen) }

// Reopen puts back the opening tag that such a template wrote, if text was cut
// before the closing one. Without it, a draft would pass for the answer.
func Reopen(text string) string {
	if HasCloser(text) {
		return text
	}
	return thinkOpen + text
}
