package extract

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/reasoning"
)

var (
	resultOpeners = []string{
		"<observation>", "<tool_response>", "<tool_result>", "<tool_output>", "<function_results>", "<function_result>", "[TOOL_RESULTS]",
		"<|start_header_id|>ipython", "<|start_header_id|>tool", "<|start_header_id|>user", "<|im_start|>user", "<|im_start|>tool", "<|observation|>",
		"<|tool_response>", "<｜tool▁outputs▁begin｜>", "<｜tool▁output▁begin｜>", "<|START_TOOL_RESULT|>", "<|tool_response_start|>",
	}
	// endTokens end a model's turn, and leak into its text on some servers.
	endTokens = []string{
		"<|eom_id|>", "<|eot_id|>", "<|im_end|>", "<|endoftext|>", "<|end|>", "<|return|>", "<|call|>", "<end_of_turn>", "</s>",
		"<turn|>", "<|eom|>", "<|eot|>", "<|end_message|>", "<｜end▁of▁sentence｜>", "<|close|>response<|sep|>",
	}
	// startTokens come between a model's reasoning and its text.
	startTokens = []string{"<|open|>response<|sep|>", "<|begin|>assistant", "<|content|>", "<|message_model|>", "<|content_text|>"}

	observationLabel = regexp.MustCompile(`^(?i)[ \t>#*_]*(?:(observations?(?: \d+)?|tool (?:output|response|result)|execution (?:logs?|result|output))|` +
		`(?:code )?output|result|stdout)[*_ ]*(:|\r?\n|$)`)
)

// readReasoning drops reasoning at its closing tag: back to the opening tag, or
// to the start of the reply, since many chat templates write that tag themselves.
// The reasoning is scanned like any text, so a tag in a draft's string is no tag.
func (s *scanner) readReasoning(at int) int {
	if tag := reasoning.Opener(s.text[at:]); tag != "" && !s.mentioned(at, tag) {
		if s.thinking < 0 {
			s.thinking, s.opener = at, tag
		}
		return at + len(tag)
	}
	if tag := s.closerAt(at); tag != "" && (s.thinking >= 0 && !s.quoted(at, tag) || !s.mentioned(at, tag)) {
		return s.dropReasoning(at + len(tag))
	}
	return 0
}

// closerAt returns the tag at at, if it is one that closes reasoning.
func (s *scanner) closerAt(at int) string { return reasoning.Closer(s.text[at:], s.opener) }

// dropReasoning hides the reasoning that ends at end, and forgets what was found in it.
func (s *scanner) dropReasoning(end int) int {
	start := max(s.thinking, 0)
	for len(s.parts) > 0 && s.parts[len(s.parts)-1].start >= start {
		s.parts = s.parts[:len(s.parts)-1]
	}
	for len(s.edits) > 0 && s.edits[len(s.edits)-1].start >= start {
		s.edits = s.edits[:len(s.edits)-1]
	}
	s.thinking, s.opener, s.reasoned = -1, "", true
	return s.hide(start, end)
}

// endReasoning deals with reasoning that is open at the end of the text, and
// returns where to go on. An unfinished draft may have swallowed its closing tag.
func (s *scanner) endReasoning() int {
	end := len(s.text)
	if s.spend(end - s.thinking) {
		end = cmp.Or(s.closerWithin(s.thinking, end), end)
	}
	return s.dropReasoning(end)
}

// closerWithin returns the place after the first tag from start to end that
// closes reasoning, whatever block it is in, or 0. Unless reasoning is known to be
// open, the tag must end its line.
func (s *scanner) closerWithin(start, end int) int {
	for at := start; at < end; at++ {
		if s.text[at] != '<' && s.text[at] != '[' && s.text[at] != "◁"[0] {
			continue
		}
		tag := s.closerAt(at)
		if tag != "" && !s.quoted(at, tag) && (s.thinking >= 0 || starts(s.text[at+len(tag):], "\n", "\r")) {
			return at + len(tag)
		}
	}
	return 0
}

// mentioned reports whether the tag at at is a word of a sentence.
func (s *scanner) mentioned(at int, tag string) bool {
	if s.startsLine(at) {
		return false
	}
	after := head(s.text[at+len(tag):], 2)
	inSentence := len(after) == 2 && after[0] == ' ' && after[1] >= 'a' && after[1] <= 'z' || after != "" && strings.Contains(".,;)", after[:1])
	afterWord := at > 1 && s.text[at-2] >= 'a' && s.text[at-2] <= 'z' && strings.HasPrefix(after, " ") && !strings.Contains(tag, "/")
	return s.quoted(at, tag) || s.text[at-1] == ' ' && (inSentence || afterWord)
}

// quoted reports whether the tag at at stands between quotation marks.
func (s *scanner) quoted(at int, tag string) bool {
	before, after := s.text[max(at-80, 0):at], head(s.text[at+len(tag):], 80)
	before, after = lastLine(before), after[:lineEnd(after, 0)]
	for _, quote := range []string{`"`, "'", "`"} {
		tight := strings.HasSuffix(before, quote) && strings.HasPrefix(after, quote) && !strings.HasPrefix(after, "```")
		if strings.Count(before, quote)%2 == 1 && (tight || quote == `"` && strings.Count(after, quote)%2 == 1) || tight && quote == "'" {
			return true
		}
	}
	return false
}

// hide leaves the text from start to end out of what the model sees again.
func (s *scanner) hide(start, end int) int { return s.replace(start, end, "") }

func (s *scanner) replace(start, end int, with string) int {
	s.edits = append(s.edits, edit{start, end, with})
	return end
}

// readToken hides a control token that a server let through.
func (s *scanner) readToken(at int) int {
	if token := prefix(s.text[at:], endTokens...) + prefix(s.text[at:], startTokens...); token != "" && !s.mentioned(at, token) {
		return s.hide(at, at+len(token))
	}
	return 0
}

// readObservation notes a label at the start of a line that opens an observation.
// Without a colon it must be a heading or in bold.
func (s *scanner) readObservation(at int) int {
	switch m := s.match(observationLabel, at, 48); {
	case m == nil, m[2] != ":" && !strings.ContainsAny(m[0], "#*"):
		return 0
	case m[1] != "":
		return s.add(part{start: at, end: at + len(m[0]), observed: certain})
	default:
		return s.add(part{start: at, end: at + len(m[0]), observed: likely})
	}
}

// readResult notes a tag that starts a tool's result.
func (s *scanner) readResult(at int) int {
	if tag := prefix(s.text[at:], resultOpeners...); tag != "" && !s.mentioned(at, tag) {
		return s.add(part{start: at, end: at + len(tag), observed: certain})
	}
	if tag := prefix(s.text[at:], "<output>", "<result>"); tag != "" && s.startsLine(at) {
		return s.add(part{start: at, end: at + len(tag), observed: likely})
	}
	return 0
}
