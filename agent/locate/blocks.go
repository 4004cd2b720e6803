package locate

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/extract"
)

var definition = regexp.MustCompile(`(?m)^[ \t]*(?:async def|def|class|type|func(?: ?\([^)]*\))?) +([\pL\d_]+)`)

// blocksIn returns the new code for each candidate that a reply rewrites. Of
// several blocks for one, the last counts. A block that is never closed does not.
func blocksIn(reply string, shown []candidate) map[Symbol]string {
	blocks := map[Symbol]string{}
	for _, f := range extract.Fences(reply) {
		if s, ok := meant(f.Before, f.Body, shown); ok && f.Closed {
			blocks[s] = f.Body
		}
	}
	return blocks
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
