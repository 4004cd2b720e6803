// Package testlog reads the status of each test from a test runner's output.
//
// SWE-bench's lists of tests were made by its own parsers, so they hold ids cut
// at a space, docstrings, and scraps that are no tests at all. To find those
// entries, a log has to be read with the same accidents. The form [Exact] is
// without them, for comparing one run with another, and so is [Auto], which
// knows the runners of other languages too.
package testlog

import (
	"regexp"
	"strconv"
	"strings"
)

// A Status is the word that a log gives for a test. An odd line can yield a
// word other than the constants.
type Status string

// The statuses that grading knows.
const (
	Passed  Status = "PASSED"
	Failed  Status = "FAILED"
	Errored Status = "ERROR"
	Skipped Status = "SKIPPED"
	XFailed Status = "XFAIL"
)

// Good reports a pass or an expected failure.
func (s Status) Good() bool { return s == Passed || s == XFailed }

// Bad reports a failure or an error.
func (s Status) Bad() bool { return s == Failed || s == Errored }

// A Form is a way to read a log.
type Form string

// The forms of log.
const (
	Pytest        Form = "pytest"
	PytestOptions Form = "pytest_options" // a parameter that is a path is cut to its last element
	PytestV2      Form = "pytest_v2"      // colours are dropped, and the status may follow the name
	Matplotlib    Form = "matplotlib"     // mouse buttons are numbers
	Seaborn       Form = "seaborn"
	Django        Form = "django"
	Sympy         Form = "sympy"
	Exact         Form = "exact" // any of these runners: each test under its whole id, and nothing else
	Auto          Form = "auto"  // as Exact, and also Go's, cargo's, Jest's and Vitest's output and JUnit XML
)

// A Parser reads logs of one form.
type Parser struct {
	Form Form
	// V5 reads as version 5 of the harness does, and not as version 4.1.
	V5 bool
	// Printed reads only what follows [PrintMark].
	Printed bool
}

// Results maps the id of each test to its status.
type Results map[string]Status

// Count returns the number of tests whose status satisfies is.
func (r Results) Count(is func(Status) bool) (n int) {
	for _, status := range r {
		if is(status) {
			n++
		}
	}
	return n
}

// Any reports whether the status of some test satisfies is.
func (r Results) Any(is func(Status) bool) bool { return r.Count(is) > 0 }

// The harness's marks in a log.
const (
	StartMark = ">>>>> Start Test Output"
	EndMark   = ">>>>> End Test Output"
	ExitMark  = ">>>>> Test Exit Code"
)

// PrintMark starts the results, in a script that prints them after its tests.
const PrintMark = ">>>>> Printed Results"

// A Log is what the output of an evaluation script says.
type Log struct {
	Tests Results
	// Output is the part between the marks, or all of a log that lacks them.
	Output string
	// Parsed is the part of Output that holds the results.
	Parsed string
	// Passes is the number of passed tests by the runners' own totals, which is
	// all that a terse log says of them. Only the form [Exact] counts them.
	Passes int
	// Started and Ended report the marks.
	Started, Ended bool
	// Exit is the test command's exit status, or nil if the log has none.
	Exit *int
}

var (
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	exitLine = regexp.MustCompile(ExitMark + `:\s*(-?\d{1,9})`)
)

// Read parses the output of an evaluation script. If no test is found between
// the marks, the streams may have been merged out of order, and all is read.
func (p Parser) Read(text string) Log {
	text = newlines.Replace(text)
	log := Log{Output: text, Ended: strings.Contains(text, EndMark)}
	if _, rest, ok := strings.Cut(text, StartMark); ok {
		rest, _, _ = strings.Cut(rest, StartMark)
		log.Output, _, _ = strings.Cut(rest, EndMark)
		log.Started = true
	}
	log.Parsed = log.Output
	if p.Printed {
		_, log.Parsed, _ = strings.Cut(log.Output, PrintMark+"\n")
	}
	log.Tests = p.parse(log.Parsed)
	if len(log.Tests) == 0 && log.Started && !p.Printed {
		log.Tests = p.parse(text)
	}
	if p.Form == Exact {
		log.Passes = passes(log.Parsed)
	}
	// The script writes the status after anything that the tests could print.
	last := text[max(strings.LastIndex(text, ExitMark), 0):]
	if match := exitLine.FindStringSubmatch(last); match != nil {
		code, _ := strconv.Atoi(match[1])
		log.Exit = &code
	}
	return log
}
