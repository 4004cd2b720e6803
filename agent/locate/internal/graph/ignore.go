package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An ignoreRule is a line of a .gitignore file.
type ignoreRule struct {
	dir            string // of that file, with a slash at its end, or empty
	glob           string
	anchored       bool // the glob is for the path from dir, and not for the last name
	negated, isDir bool
}

// literalBraces keeps doublestar from reading {a,b}, which git does not know.
var literalBraces = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

// withRules returns rules and then those in the text of dir's .gitignore.
func withRules(rules []ignoreRule, dir, text string) []ignoreRule {
	rules = slices.Clip(rules)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, " \r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasSuffix(line, `\`) { // it has escaped a space
			line += " "
		}
		r := ignoreRule{dir: strings.TrimPrefix(dir+"/", "./")}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.isDir = strings.CutSuffix(line, "/")
		if strings.HasSuffix(line, "/**") { // which is what lies in a directory, and not that itself
			line += "/*"
		}
		r.anchored, r.glob = strings.Contains(line, "/"), literalBraces.Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, r)
	}
	return rules
}

// ignores reports what the last rule that matches says.
func ignores(rules []ignoreRule, name string, isDir bool) bool {
	for _, r := range slices.Backward(rules) {
		subject := path.Base(name)
		if r.anchored {
			subject = strings.TrimPrefix(name, r.dir)
		}
		if (isDir || !r.isDir) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}
