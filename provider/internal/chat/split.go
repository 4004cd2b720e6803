package chat

import (
	"strings"
	"unicode"

	"github.com/agentsmith/agentsmith/provider"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// A Splitter takes a reply piece by piece, parts a leading <think> block from
// the text, and ends the text at a stop. A stop counts neither in reasoning nor
// at the very start, where it would leave nothing. The result does not depend
// on where the pieces were cut.
type Splitter struct {
	Stop    []string
	OnDelta func(provider.Delta) // may be nil

	text, reasoning strings.Builder
	overrun         strings.Builder
	held            string // may be the start of a tag or a stop
	blank           []byte // white space that may precede a tag
	state           state
	begun           bool // the text holds more than white space
}

type state int

const (
	opening state = iota
	thinking
	resuming
	writing
	stopped
)

// Text returns the text so far.
func (s *Splitter) Text() string { return s.text.String() }

// Reasoning returns the reasoning so far.
func (s *Splitter) Reasoning() string { return strings.TrimSpace(s.reasoning.String()) }

// Overrun returns what came from the stop on.
func (s *Splitter) Overrun() string { return s.overrun.String() }

// Stopped reports whether the text reached a stop.
func (s *Splitter) Stopped() bool { return s.state == stopped }

// Think adds reasoning that the provider kept apart itself.
func (s *Splitter) Think(piece string) { s.emit(provider.Delta{Reasoning: piece}) }

// Write adds a piece of the reply's content.
func (s *Splitter) Write(piece string) {
	s.held += piece
	if s.state == opening {
		s.open()
	}
	if s.state == thinking {
		s.think()
	}
	if s.state == resuming {
		if s.held = strings.TrimLeft(s.held, "\r\n"); s.held != "" {
			s.state = writing
		}
	}
	if s.state == writing {
		s.write()
	}
	if s.state == stopped {
		s.overrun.WriteString(s.held)
		s.held = ""
	}
}

// Flush ends the reply.
func (s *Splitter) Flush() {
	if s.state == thinking {
		s.Think(s.held)
	} else {
		s.emit(provider.Delta{Text: string(s.blank) + s.held})
	}
	s.held, s.blank = "", nil
}

func (s *Splitter) open() {
	rest := strings.TrimLeftFunc(s.held, unicode.IsSpace)
	s.blank = append(s.blank, s.held[:len(s.held)-len(rest)]...)
	switch {
	case strings.HasPrefix(rest, thinkOpen):
		s.held, s.blank, s.state = rest[len(thinkOpen):], nil, thinking
	case strings.HasPrefix(thinkOpen, rest):
		s.held = rest
	default:
		s.held, s.blank, s.state = string(s.blank)+rest, nil, writing
	}
}

func (s *Splitter) think() {
	if thought, rest, ok := strings.Cut(s.held, thinkClose); ok {
		s.Think(thought)
		s.held, s.state = rest, resuming
		return
	}
	sure := len(s.held) - overlap(s.held, thinkClose)
	s.Think(s.held[:sure])
	s.held = s.held[sure:]
}

func (s *Splitter) write() {
	from := 0
	if !s.begun {
		from = len(s.held) - len(strings.TrimLeftFunc(s.held, unicode.IsSpace))
		if s.begun = from < len(s.held); s.begun {
			from++
		}
	}
	end, sure := len(s.held), len(s.held)
	for _, stop := range s.Stop {
		if i := strings.Index(s.held[from:], stop); i >= 0 && stop != "" {
			end, s.state = min(end, from+i), stopped
		}
		sure = min(sure, len(s.held)-overlap(s.held[from:], stop))
	}
	if s.state != stopped {
		end = sure
	}
	s.emit(provider.Delta{Text: s.held[:end]})
	s.held = s.held[end:]
}

func (s *Splitter) emit(d provider.Delta) {
	s.text.WriteString(d.Text)
	s.reasoning.WriteString(d.Reasoning)
	if s.OnDelta != nil && d != (provider.Delta{}) {
		s.OnDelta(d)
	}
}

// overlap is the length of the longest end of text with which marker starts.
func overlap(text, marker string) int {
	for n := min(len(text), len(marker)-1); n > 0; n-- {
		if strings.HasSuffix(text, marker[:n]) {
			return n
		}
	}
	return 0
}
