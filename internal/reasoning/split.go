package reasoning

import (
	"strings"
	"unicode"
)

// A Splitter takes a reply piece by piece and parts a leading <think> block from
// the text. The result does not depend on where the pieces were cut. The zero
// value is ready for use.
type Splitter struct {
	state state
	held  string // may be the start of a tag
	blank []byte // white space that may precede the opening tag
}

// A state says how far a reply has come. It only moves forward.
type state int

const (
	opening  state = iota // nothing but white space has come, or a part of the opening tag
	thinking              // inside the block
	resuming              // in the line breaks after the block
	writing
)

// Write adds a piece, and returns the reasoning and the text that are now sure.
// The reasoning comes before the text.
func (s *Splitter) Write(piece string) (thought, text string) {
	s.held += piece
	if s.state == opening {
		s.open()
	}
	if s.state == thinking {
		thought = s.think()
	}
	if s.state == resuming {
		s.held = strings.TrimLeft(s.held, "\r\n")
	}
	if s.state >= resuming && s.held != "" {
		s.state = writing
		text, s.held = s.held, ""
	}
	return thought, text
}

// Flush ends the reply, and returns what was held back.
func (s *Splitter) Flush() (thought, text string) {
	held := string(s.blank) + s.held
	s.held, s.blank = "", nil
	if s.state == thinking {
		return held, ""
	}
	return "", held
}

// open decides whether the reply starts with reasoning, once enough of it has come.
func (s *Splitter) open() {
	rest := strings.TrimLeftFunc(s.held, unicode.IsSpace)
	// The white space is set aside, so that a stream of it is not read again for each piece.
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

// think returns the reasoning that is held, but for an end that may start the closing tag.
func (s *Splitter) think() string {
	thought, rest, closed := strings.Cut(s.held, thinkClose)
	if closed {
		s.held, s.state = rest, resuming
		return thought
	}
	sure := len(thought) - Overlap(thought, thinkClose)
	s.held = thought[sure:]
	return thought[:sure]
}

// Overlap returns the length of the longest end of text with which marker starts.
// A stream must hold that much back, since the next piece may complete the marker.
func Overlap(text, marker string) int {
	for n := min(len(text), len(marker)-1); n > 0; n-- {
		if strings.HasSuffix(text, marker[:n]) {
			return n
		}
	}
	return 0
}
