package mcp

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

var assignment = regexp.MustCompile(`(?s)^([A-Za-z_]\w*)=(.*)$`)

// ParseCommand returns the configuration of the server that a command line such as
// `NAME=value program "an argument"` starts. No shell is run.
func ParseCommand(line string) (Config, error) {
	words, err := splitWords(line)
	if err != nil {
		return Config{}, err
	}
	env := map[string]string{}
	for i, word := range words {
		m := assignment.FindStringSubmatch(word)
		if m == nil {
			return Config{Command: word, Args: words[i+1:], Env: env}, nil
		}
		env[m[1]] = m[2]
	}
	return Config{}, errors.New("the command names no program")
}

// splitWords parts words as a shell does, and expands nothing. A backslash escapes
// only a quote or a space, so that Windows paths stay whole.
func splitWords(line string) (words []string, err error) {
	var word []rune
	var quote rune
	escapes := map[rune]string{0: `"' `, '"': `"`} // by the quote that is open
	begun := false                                 // a pair of quotes begins a word, and adds nothing to it
	runes := []rune(line + " ")                    // the space ends the last word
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
