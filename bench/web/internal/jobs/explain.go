package jobs

import (
	"regexp"
	"strings"
)

// packageNames matches the names that packages put before their errors.
var packageNames = regexp.MustCompile(`^([a-z]+: )+`)

// Explain words an error for the page.
func Explain(err error) string { return sentence(packageNames.ReplaceAllString(err.Error(), "")) }

func sentence(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz:,") == "" { // a path or a name stays as it is
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(strings.TrimSpace(text), ".") + "."
}
