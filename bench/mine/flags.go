package mine

// This file finds the tasks that are easier, or harder, than their issue was.

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/internal/patch"
)

// The flags of a row, besides [mined.GivesFix].
const (
	namesFile     = "names_file"
	unstatedNames = "unstated_names"
	terse         = "short_statement"
)

const (
	shortestQuote = 20 // characters other than white space; a shorter line is in many a text by chance
	fewestWords   = 5
)

var (
	word       = regexp.MustCompile(`\b[A-Za-z_]\w{2,}`)
	comment    = regexp.MustCompile(`^\s*(#|//|/?\*|>>> |import |from \S+ import |use )`)
	codeSign   = regexp.MustCompile(`[=(\[{]`)
	definition = regexp.MustCompile(`^\s*(?:(?:export|default|pub(?:\(\w+\))?|async)\s+)*` +
		`(?:def|class|func|type|fn|struct|enum|trait|function|interface)\s`)
)

// flagsOf returns the flags of a row that has its statement and its patches. Novel
// returns those of some words that the base commit has nowhere.
func flagsOf(r row, novel func(words []string) ([]string, error)) ([]string, error) {
	added, old := changedLines(r.Patch, mined.IsCode)
	tests, _ := changedLines(r.TestPatch, func(string) bool { return true })
	guessed, err := novel(unstated(r.Statement, added, tests))
	flags := []string{}
	for flag, applies := range map[string]bool{
		mined.GivesFix: quotes(r.Statement, added, slices.Concat(old, tests)) || strings.Contains(r.Statement, r.FixCommit[:7]),
		namesFile:      mentionsFile(r.Statement, patch.Paths(r.Patch)),
		unstatedNames:  len(guessed) > 0,
		terse:          len(strings.Fields(r.Statement)) < fewestWords && len(r.Statement) < 60, // some languages have no spaces
	} {
		if applies {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	return flags, err
}

// changedLines returns the lines that a patch adds to some files, and those that it shows of the old ones.
func changedLines(diff string, counts func(file string) bool) (added, old []string) {
	for _, file := range patch.Files(diff) {
		if !counts(file.Path()) {
			continue
		}
		hunks, _ := file.Hunks() // git has written them
		for _, hunk := range hunks {
			for _, line := range hunk.Lines {
				if line.Op == gitdiff.OpAdd {
					added = append(added, line.Line)
				} else {
					old = append(old, line.Line)
				}
			}
		}
	}
	return added, old
}

// quotes reports whether a statement holds a line of code that is new with the fix. A
// signature does not count, since it says what is wanted, and nor does a line of known.
func quotes(statement string, added, known []string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	statement, knownText := squeeze(statement), squeeze(strings.Join(known, ""))
	return slices.ContainsFunc(added, func(line string) bool {
		text := strings.TrimRight(squeeze(line), "{:;,")
		isCode := codeSign.MatchString(text) && !comment.MatchString(line) && !definition.MatchString(line)
		return isCode && len(text) >= shortestQuote && strings.Contains(statement, text) && !strings.Contains(knownText, text)
	})
}

// mentionsFile reports whether a statement names a file of code among files.
func mentionsFile(statement string, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		return mined.IsCode(file) && regexp.MustCompile(`(^|[^\w.-])`+regexp.QuoteMeta(path.Base(strings.ToValidUTF8(file, "")))+`\b`).MatchString(statement)
	})
}

// unstated returns the words that the fix and the tests both add, outside their comments,
// and that the statement lacks. A solution has to guess those that are new to the project.
func unstated(statement string, added, tests []string) []string {
	words := func(lines []string) []string {
		code := slices.DeleteFunc(slices.Clone(lines), comment.MatchString)
		return slices.Compact(slices.Sorted(slices.Values(word.FindAllString(strings.Join(code, "\n"), -1))))
	}
	statement = strings.ToLower(statement)
	return slices.DeleteFunc(common(words(added), words(tests)), func(w string) bool { return strings.Contains(statement, strings.ToLower(w)) })
}
