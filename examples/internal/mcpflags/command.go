package mcpflags

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/agentsmith/agentsmith/mcp"
)

var assignment = regexp.MustCompile(`(?s)^([A-Za-z_]\w*)=(.*)$`)

// parseCommand reads `NAME=value program "an argument"`.
func parseCommand(line string) (mcp.Config, error) {
	words, err := split(line)
	if err != nil {
		return mcp.Config{}, err
	}
	env := map[string]string{}
	for i, word := range words {
		m := assignment.FindStringSubmatch(word)
		if m == nil {
			return mcp.Config{Command: word, Args: words[i+1:], Env: env}, nil
		}
		env[m[1]] = m[2]
	}
	return mcp.Config{}, errors.New("the command names no program")
}

// split parts words as a shell does, and expands nothing. A backslash escapes
// only a quote or a space, so that Windows paths stay whole.
func split(line string) (words []string, err error) {
	var word []rune
	var quote rune
	escapes := map[rune]string{0: `"' `, '"': `"`} // by the quote that is open
	begun, runes := false, []rune(line+" ")
	for i := 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case r == '\\' && i+2 < len(runes) && strings.ContainsRune(escapes[quote], runes[i+1]):
			i++
			word, begun = append(word, runes[i]), true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, begun = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word, begun = append(word, r), true
		case begun:
			words, word, begun = append(words, string(word)), nil, false
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	return words, nil
}
