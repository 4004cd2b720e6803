package testlog

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	// A full terminal parser would let a test hide later lines, with a sequence
	// that moves the cursor or is never closed.
	escape         = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	unittestTotals = regexp.MustCompile(`(?m)^Ran (\d+) tests? in \S+\n+(?:OK|FAILED)(.*)$`)
	otherTotals    = regexp.MustCompile(`(?m)^[= ]*(?:tests finished: )?(?:\d+ [a-z ]+, )*(\d+) passed\b.* in [\d.]+ ?s`)
	count          = regexp.MustCompile(`=(\d+)`)
)

// readExact finds the tests of unittest, pytest and SymPy's runner, whichever
// of them wrote text, and nothing that is not a test.
func readExact(text string) Results {
	results, lines := Results{}, strings.Split(escape.ReplaceAllString(text, ""), "\n")
	exactUnittest(results, lines)
	exactPytest(results, lines)
	exactSympy(results, lines)
	return results
}

// note records a status, unless the test has failed already: one subtest that
// fails is a failure, whatever is said of the rest.
func (r Results) note(name string, status Status) {
	if !r[name].Bad() {
		r[name] = status
	}
}

// passes adds up the passed tests in the runners' closing lines.
func passes(text string) (sum int) {
	text = escape.ReplaceAllString(text, "")
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits)
		return n
	}
	for _, match := range otherTotals.FindAllStringSubmatch(text, -1) {
		sum += number(match[1])
	}
	for _, match := range unittestTotals.FindAllStringSubmatch(text, -1) {
		left := number(match[1])
		for _, others := range count.FindAllStringSubmatch(match[2], -1) {
			left -= number(others[1])
		}
		sum += max(left, 0) // each subtest counts as a failure
	}
	return sum
}

const unittestID = `\w+ \([\w.<>]+\)`

var (
	// A test starts with its id and dots. If it has a docstring, that stands
	// before the dots, on the next line.
	unittestStart   = regexp.MustCompile(`(` + unittestID + `)( \.\.\.(?: |$)|$)`)
	unittestSubtest = regexp.MustCompile(`^  ` + unittestID + ` [(\[]`)
	unittestHeading = regexp.MustCompile(`^(FAIL|ERROR|UNEXPECTED SUCCESS): (` + unittestID + `)`)
	unittestEnd     = regexp.MustCompile(`(?m)^Ran \d+ tests? in `)
	unittestWords   = map[string]Status{"ok": Passed, "expected failure": XFailed, "unexpected success": Failed}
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

// exactUnittest takes a heading only under a rule of "=", as the runner prints it.
func exactUnittest(results Results, lines []string) {
	u := unittestRun{results: results, open: map[string]bool{}}
	for i, line := range lines {
		heading := unittestHeading.FindStringSubmatch(line)
		switch {
		case heading != nil && i > 0 && strings.HasPrefix(lines[i-1], "====="):
			u.reporting = true
			results.note(heading[2], cmp.Or(unittestFailures[heading[1]], Failed))
		case unittestEnd.MatchString(line):
			u.end(Passed) // what a test printed has hidden its "ok"
		case u.reporting, unittestSubtest.MatchString(line):
		default:
			u.line(line, i+1 < len(lines) && strings.Contains(lines[i+1], " ..."))
		}
	}
	u.end(Errored) // the runner died in them
}

// line starts the tests whose ids it holds, and ends the current one if it holds a status.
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
	const dots = " ... "
	at := strings.Index(line, dots+"skipped ") // the reason for a skip may hold dots too
	if at < 0 {
		at = strings.LastIndex(line, dots)
	}
	word := line
	if at >= 0 {
		word = line[at+len(dots):]
	}
	status := unittestWords[word]
	if strings.HasPrefix(word, "skipped '") || strings.HasPrefix(word, `skipped "`) {
		status = Skipped
	} else if at >= 0 { // on a line of its own, FAIL or ERROR may be what a test printed
		status = cmp.Or(status, unittestFailures[word])
	}
	if status != "" {
		u.results.note(u.current, status)
		delete(u.open, u.current)
	}
}

// end gives a status to the tests that have none.
func (u *unittestRun) end(status Status) {
	for name := range u.open {
		u.results.note(name, status)
	}
	clear(u.open)
	u.reporting = false
}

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
	// A strict XPASS is reported as FAILED.
	pytestAliases = map[string]Status{"SUBFAIL": Failed, "SUBFAILED": Failed, "XPASS": Passed}
)

// exactPytest reads pytest's summary and its verbose lines. It passes over the
// sessions that tests start themselves, as those of pytest and its plugins do.
func exactPytest(results Results, lines []string) {
	lastSummary := len(lines) - 1
	for lastSummary >= 0 && !pytestSummary.MatchString(lines[lastSummary]) {
		lastSummary--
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
				results.note(match[2], cmp.Or(pytestAliases[match[1]], Status(match[1])))
			} else if match := pytestVerboseLine.FindStringSubmatch(line); match != nil {
				results.note(match[1], cmp.Or(pytestAliases[match[2]], Status(match[2])))
			}
		}
	}
}

var (
	sympyFile     = regexp.MustCompile(`^(\S+\.py)\[\d+\]`)
	sympyTest     = regexp.MustCompile(`^(test_\w+) (?:.* )?(ok|[FEfXsw])(?: *\[(?:OK|FAIL)\])?\s*$`)
	sympyStatuses = map[string]Status{"ok": Passed, "X": Passed, "F": Failed, "E": Errored, "f": XFailed, "s": Skipped, "w": Skipped}
)

// exactSympy names each test with its file, as the headings of failures do.
func exactSympy(results Results, lines []string) {
	var file string
	for _, line := range lines {
		if match := sympyFile.FindStringSubmatch(line); match != nil {
			file = match[1]
		} else if file == "" {
			continue
		} else if match := sympyTest.FindStringSubmatch(line); match != nil {
			results.note(file+":"+match[1], sympyStatuses[match[2]])
		} else if match := sympyHeading.FindStringSubmatch(line); match != nil {
			results.note(match[1], Failed)
		}
	}
}
