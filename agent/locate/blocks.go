package locate

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/splice"
)

var (
	openingFence = regexp.MustCompile("^([ \t]*)(```+)[^`]*$")
	definition   = regexp.MustCompile(`(?m)^[ \t]*(?:async def|def|class|type|func(?: ?\([^)]*\))?) +([\pL\d_]+)`)
)

// blocksIn returns the new code for each candidate that a reply rewrites. Of
// several blocks for one, the last counts. A block that is never closed does not.
func blocksIn(reply string, shown []candidate) map[Symbol]string {
	blocks := map[Symbol]string{}
	var open []string // the match of the fence, while inside a block
	var text strings.Builder
	var heading string
	for line := range strings.Lines(reply) {
		trimmed := strings.TrimRight(line, " \t\r\n")
		switch {
		case open == nil && openingFence.MatchString(trimmed):
			open, heading = openingFence.FindStringSubmatch(trimmed), text.String()
			text.Reset()
		case open != nil && closes(trimmed, open[1], open[2]):
			if s, ok := meant(heading, text.String(), shown); ok {
				blocks[s] = text.String()
			}
			open = nil
			text.Reset()
		default:
			text.WriteString(line)
		}
	}
	return blocks
}

// closes reports whether line ends a fence. One that is indented further is
// part of a docstring.
func closes(line, margin, mark string) bool {
	return len(splice.Indent(line)) <= len(margin) && strings.HasPrefix(strings.TrimSpace(line), mark) && strings.Trim(line, " \t`") == ""
}

// meant returns the candidate for which code is meant: of those whose name it
// defines, the one whose number stands last before it, or else the first.
func meant(heading, code string, shown []candidate) (s Symbol, ok bool) {
	number := 0
	if cited := bracketed.FindAllStringSubmatch(heading, -1); len(cited) > 0 {
		number, _ = strconv.Atoi(cited[len(cited)-1][1])
	}
	for i, m := range definition.FindAllStringSubmatch(code, -1) {
		for _, c := range shown {
			switch name := c.Symbol.Name; {
			case name[strings.LastIndexByte(name, '.')+1:] != m[1]:
			case c.Number == number:
				return c.Symbol, true
			case i == 0 && !ok:
				s, ok = c.Symbol, true
			}
		}
	}
	return s, ok
}
