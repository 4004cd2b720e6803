package textfile

import (
	"bytes"
	"regexp"
)

var (
	comment       = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/`)
	trailingComma = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|,\s*[}\]]`)
)

// PlainJSON blanks the comments and trailing commas that people type into a file
// of settings, and moves nothing else, so that an error still has its line.
func PlainJSON(data []byte) []byte {
	for _, pattern := range []*regexp.Regexp{comment, trailingComma} {
		data = pattern.ReplaceAllFunc(data, func(match []byte) []byte {
			blank := bytes.Clone(match)
			for i, b := range match {
				if match[0] == '/' && b != '\n' || match[0] == ',' && i == 0 {
					blank[i] = ' '
				}
			}
			return blank
		})
	}
	return data
}
