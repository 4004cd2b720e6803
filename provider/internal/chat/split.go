package chat

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/agentsmith/agentsmith/internal/reasoning"
	"github.com/agentsmith/agentsmith/provider"
)

// A Splitter takes a reply piece by piece, parts a leading <think> block from
// the text, and ends the text at a stop. A stop counts neither in reasoning nor
// at the very start, where it would leave nothing. The result does not depend
// on where the pieces were cut.
type Splitter struct {
	Stop    []string
	OnDelta func(provider.Delta) // may be nil

	tags                   reasoning.Splitter
	text, thought, overrun strings.Builder
	held                   string // may be the start of a stop
	begun                  bool   // the text holds more than white space
}

// Think adds reasoning that the provider kept apart itself.
func (s *Splitter) Think(piece string) { s.emit(provider.Delta{Reasoning: piece}) }

// Write adds a piece of the reply's content.
func (s *Splitter) Write(piece string) { s.add(s.tags.Write(piece)) }

// Flush ends the reply.
func (s *Splitter) Flush() {
	s.add(s.tags.Flush())
	s.emit(provider.Delta{Text: s.held})
	s.held = ""
}

// Written returns all that the model has written, past a stop too, as it is billed.
func (s *Splitter) Written(calls []provider.Call) provider.Message {
	return provider.Message{Text: s.text.String() + s.overrun.String(), Reasoning: strings.TrimSpace(s.thought.String()), Calls: calls}
}

// Reply ends the text and makes the reply to req of it. The calls are as the model
// wrote them, reason is the provider's word for why it ended, and the counts that used
// lacks are estimated.
func (s *Splitter) Reply(req provider.Request, calls []provider.Call, reason string, used provider.Usage) provider.Reply {
	s.Flush()
	written := s.Written(calls)
	reply := provider.Reply{Finish: Finish(reason), Usage: FillUsage(used, req, written)}
	reply.Message = provider.Message{Role: provider.RoleAssistant, Text: s.text.String(), Reasoning: written.Reasoning}
	for _, c := range calls {
		reply.Message.Calls = append(reply.Message.Calls, provider.Call{ID: cmp.Or(c.ID, NewID()), Name: c.Name, Args: Args(string(c.Args))})
	}
	if reply.Finish == provider.FinishStop {
		reply.Overrun = s.overrun.String()
		if len(calls) > 0 {
			reply.Finish = provider.FinishCalls
		}
	} else if s.overrun.Len() > 0 && len(calls) == 0 {
		reply.Finish = provider.FinishStop // all that was cut lay past the stop
	}
	return reply
}

// Retract tells OnDelta that the pieces which it has got, if any, are void.
func (s *Splitter) Retract() {
	if s.text.Len()+s.thought.Len() > 0 {
		s.emit(provider.Delta{Restart: true})
	}
}

// add passes on the reasoning, and as much of the text as is sure to precede any stop.
func (s *Splitter) add(thought, text string) {
	s.Think(thought)
	if s.overrun.Len() > 0 {
		s.overrun.WriteString(text)
		return
	}
	text = s.held + text
	from := 0 // where a stop may begin
	if !s.begun {
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		from = min(len(text)-len(rest)+1, len(text))
		s.begun = rest != ""
	}
	end, sure := len(text), len(text)
	for _, stop := range s.Stop {
		if i := strings.Index(text[from:], stop); i >= 0 && stop != "" {
			end = min(end, from+i)
		}
		sure = min(sure, len(text)-reasoning.Overlap(text[from:], stop))
	}
	s.held = text[sure:]
	if end < len(text) {
		s.overrun.WriteString(text[end:])
		s.held, sure = "", end
	}
	s.emit(provider.Delta{Text: text[:sure]})
}

func (s *Splitter) emit(d provider.Delta) {
	s.text.WriteString(d.Text)
	s.thought.WriteString(d.Reasoning)
	if s.OnDelta != nil && d != (provider.Delta{}) {
		s.OnDelta(d)
	}
}
