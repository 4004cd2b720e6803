package testlog

import (
	"regexp"
	"strings"
)

const unittestID = `\w+ \([\w.<>]+\)`

var (
	// A test starts with its id and dots. If it has a docstring, that stands
	// before the dots, on the next line.
	unittestStart   = regexp.MustCompile(`(` + unittestID + `)( \.\.\.(?: |$)|$)`)
	unittestSubtest = regexp.MustCompile(`^  ` + unittestID + ` [(\[]`)
	unittestHeading = regexp.MustCompile(`^(FAIL|ERROR|UNEXPECTED SUCCESS): (` + unittestID + `)`)
	unittestEnd     = regexp.MustCompile(`^Ran \d+ tests? in `)
)

// A unittestRun reads the output of unittest, and so of Django's runner.
//
// A test with a failing subtest gets no status. Before Python 3.11 its line is
// not even ended, so the next test starts on it. The headings of the tracebacks
// are what names every failure.
type unittestRun struct {
	results   Results
	open      map[string]bool // the tests that have started and have no status
	current   string
	reporting bool // among the tracebacks, which may quote anything
}

func exactUnittest(results Results, lines []string) {
	u := unittestRun{results: results, open: map[string]bool{}}
	for i, line := range lines {
		heading := unittestHeading.FindStringSubmatch(line)
		switch {
		case heading != nil && i > 0 && strings.HasPrefix(lines[i-1], "====="):
			status := Failed
			if heading[1] == "ERROR" {
				status = Errored
			}
			u.reporting = true
			results.note(heading[2], status)
		case unittestEnd.MatchString(line):
			u.end(Passed) // what a test printed has hidden its "ok"
		case u.reporting, unittestSubtest.MatchString(line):
		default:
			u.line(line, i+1 < len(lines) && strings.Contains(lines[i+1], " ..."))
		}
	}
	u.end(Errored) // the runner died in them
}

func (u *unittestRun) line(line string, dotsFollow bool) {
	for _, match := range unittestStart.FindAllStringSubmatchIndex(line, -1) {
		before, id := line[:match[0]], line[match[2]:match[3]]
		// A docstring can end in what looks like an id, such as "a list (sorted)".
		plausible := strings.HasPrefix(id, "test") || strings.Contains(id, ".") && (before == "" || strings.HasSuffix(before, "... "))
		if plausible && (match[4] < match[5] || dotsFollow) {
			u.current, u.open[id] = id, true
		}
	}
	if !u.open[u.current] {
		return
	}
	before, word, dotted := strings.Cut(line, " ... skipped ")
	if dotted {
		word = "skipped " + word
	} else if at := strings.LastIndex(line, " ... "); at >= 0 {
		word, dotted = line[at+len(" ... "):], true
	} else {
		word = before
	}
	var status Status
	switch {
	case word == "ok":
		status = Passed
	case word == "expected failure":
		status = XFailed
	case strings.HasPrefix(word, "skipped '"), strings.HasPrefix(word, `skipped "`):
		status = Skipped
	case word == "unexpected success", word == "FAIL" && dotted:
		status = Failed
	case word == "ERROR" && dotted:
		status = Errored
	default:
		return
	}
	u.results.note(u.current, status)
	delete(u.open, u.current)
}

// end gives a status to the tests that have none.
func (u *unittestRun) end(status Status) {
	for name := range u.open {
		u.results.note(name, status)
	}
	clear(u.open)
	u.reporting = false
}
