package testlog

import (
	"regexp"
	"strings"
)

const (
	pytestWord = `(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|SUBFAIL(?:ED)?)`
	// Parameters may hold spaces, brackets and dashes.
	pytestID = `([^\s\[(]\S*?::[^\s\[]+(?:\[.*?\])?|\S+\.py)`
	// A subtest's message and parameters stand before or after the word,
	// depending on the version.
	subtest = `(?:[\[(].*?[\])])?`
)

var (
	pytestSummaryLine = regexp.MustCompile(`^` + subtest + ` ?` + pytestWord + subtest + ` ` + pytestID + `(?: - .*)?\s*$`)
	pytestVerboseLine = regexp.MustCompile(`^` + pytestID + `(?: <- \S+)? ` + subtest + ` ?` + pytestWord + `\b`)
	pytestStart       = regexp.MustCompile(`=+ test session starts =+$`)
	pytestSummary     = regexp.MustCompile(`^=+ short test summary info =+$`)
	pytestEnd         = regexp.MustCompile(`^=+ .* in [\d.]+ ?s.* =+$`)
)

// exactPytest reads pytest's summary and its verbose lines. It passes over the
// sessions that tests start themselves, as those of pytest and its plugins do.
func exactPytest(results Results, lines []string) {
	lastSummary := -1
	for i, line := range lines {
		if pytestSummary.MatchString(line) {
			lastSummary = i
		}
	}
	depth := 0
	for i, line := range lines {
		switch {
		case i == lastSummary:
			depth = 1 // an inner session may have died without its last line
		case pytestStart.MatchString(line):
			depth++
		case pytestEnd.MatchString(line):
			depth = max(depth-1, 0)
		case depth > 1:
		default:
			if match := pytestSummaryLine.FindStringSubmatch(line); match != nil {
				results.note(match[2], pytestStatus(match[1]))
			} else if match := pytestVerboseLine.FindStringSubmatch(line); match != nil {
				results.note(match[1], pytestStatus(match[2]))
			}
		}
	}
}

func pytestStatus(word string) Status {
	switch {
	case strings.HasPrefix(word, "SUBFAIL"):
		return Failed
	case word == "XPASS": // a strict one is reported as FAILED
		return Passed
	}
	return Status(word)
}
