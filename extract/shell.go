package extract

import (
	"regexp"
	"strings"
)

var heredoc = regexp.MustCompile(`^<<-?[ \t]*["'\\]?([A-Za-z_][\w.-]*)`)

// A shellState follows a script's quotes and here-documents from line to line,
// since a fence inside one does not end the block.
type shellState struct {
	quote    byte
	heredocs []string // the words that end them
}

func (s *shellState) quoted() bool { return s.quote != 0 || len(s.heredocs) > 0 }

func (s *shellState) read(line string) {
	if s.quote == 0 && len(s.heredocs) > 0 {
		if strings.TrimSpace(line) == s.heredocs[0] {
			s.heredocs = s.heredocs[1:]
		}
		return
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && s.quote != '\'':
			i++
		case s.quote != 0:
			if c == s.quote {
				s.quote = 0
			}
		case c == '"' || c == '\'':
			s.quote = c
		case c == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t'):
			return
		case strings.HasPrefix(line[i:], "<<<"):
			i += 2
		case strings.HasPrefix(line[i:], "<<"):
			if m := heredoc.FindStringSubmatch(head(line[i:], 80)); m != nil {
				s.heredocs = append(s.heredocs, m[1])
			}
		}
	}
}
