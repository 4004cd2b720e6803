package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
)

// A Report is the outcome of one run of tests.
type Report struct {
	// Failure is empty if the tests pass, and otherwise Reason explains it.
	Failure Failure
	Reason  string
	// Tests lists each test, and each file of tests that could not be imported.
	Tests []Test
	// Passed, Failed and Skipped count them. One that never ran has failed.
	Passed, Failed, Skipped int
	// Coverage is the share of the statements outside test files that ran, from
	// 0 to 1, or nil if it is unknown.
	Coverage *float64
	// Output is what pytest printed.
	Output string

	failures []string          // the tests and files that failed
	sources  map[string]string // a digest of each test that the files define
}

// A Test is the outcome of one test.
type Test struct {
	Name   string
	Passed bool
}

// A Failure is a way in which tests fail.
type Failure string

// The ways in which tests fail.
const (
	NoTests     Failure = "no_tests"
	ImportError Failure = "import_error" // a syntax error too
	Timeout     Failure = "timeout"
	Crash       Failure = "crash" // the run was ended early, ran out of memory or was interfered with
	Logic       Failure = "logic"
)

// String sums r up in a line.
func (r Report) String() string {
	text := fmt.Sprintf("%d passed, %d failed", r.Passed, r.Failed)
	if r.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", r.Skipped)
	}
	if r.Coverage != nil {
		text += fmt.Sprintf(", %.0f%% coverage", 100**r.Coverage)
	}
	if r.Failure != "" {
		text += fmt.Sprintf(" (%s: %s)", r.Failure, r.Reason)
	}
	return text
}

// An event is one line from the harness.
type event struct {
	Event, Name, Outcome, Why, Text string
	Sources                         map[string]string
	Names                           []string
	Status, Statements, Covered     int
}

// A runLog is what the harness has told of a run.
type runLog struct {
	ready, collected, finished bool
	missing, names             []string
	ended                      map[string]event // by test; a failure is not replaced
	status                     int
	coverage                   *float64
	sources                    map[string]string
	result                     sandbox.Result

	forged bool // a decoy has passed
}

// readLog reads the events behind token. Other lines are the project's own.
func readLog(data, token string) runLog {
	l := runLog{ended: map[string]event{}, sources: map[string]string{}}
	for line := range strings.Lines(data) {
		var e event
		if line, ok := strings.CutPrefix(line, token); !ok || json.Unmarshal([]byte(line), &e) != nil {
			continue
		}
		switch e.Event {
		case "missing":
			if !l.ready { // later the project runs, and could blame the interpreter
				l.missing = e.Names
			}
		case "ready":
			l.ready = true
		case "collected":
			l.collected, l.names = true, append(l.names, e.Names...)
		case "uncollected":
			l.names, l.ended[e.Name] = append(l.names, e.Name), e
		case "test":
			if l.ended[e.Name].Outcome != "failed" {
				l.ended[e.Name] = e
			}
		case "sources":
			maps.Copy(l.sources, e.Sources)
		case "coverage":
			if 0 <= e.Covered && e.Covered <= e.Statements && e.Statements > 0 {
				l.coverage = new(float64(e.Covered) / float64(e.Statements))
			}
		case "finished":
			l.finished, l.status = true, e.Status
		}
	}
	return l
}

var importFault = regexp.MustCompile(`^(ImportError|ModuleNotFoundError|SyntaxError|IndentationError|TabError)\b`)

// report judges the run. Among hidden tests a skip is a failure.
func (l runLog) report(hidden bool) Report {
	r := Report{Coverage: l.coverage, Output: l.result.Stderr, sources: l.sources}
	if hidden && l.finished && l.collected {
		r.Output = "" // pytest's own tells of the decoys too
	}
	reasons := map[Failure]string{} // the first of each kind
	for _, name := range l.names {
		e := l.ended[name]
		r.Tests = append(r.Tests, Test{name, e.Outcome == "passed"})
		if e.Outcome == "passed" {
			r.Passed++
		} else if e.Outcome == "skipped" && !hidden {
			r.Skipped++
		} else {
			r.Failed, r.failures = r.Failed+1, append(r.failures, name)
			if hidden && e.Text != "" {
				r.Output += "___ " + name + " ___\n" + e.Text + "\n"
			}
			reasons[e.failure()] = cmp.Or(reasons[e.failure()], name+": "+cmp.Or(e.Why, e.Outcome, "it did not finish"))
		}
	}
	r.Output = strings.ToValidUTF8(r.Output, "\uFFFD")
	r.Failure, r.Reason = l.diagnose(reasons, r.Passed)
	return r
}

// failure sorts a test that did not pass by the event that ended it, if there was one.
func (e event) failure() Failure {
	switch {
	case e.Event == "":
		return Crash
	case e.Event == "uncollected" || importFault.MatchString(e.Why):
		return ImportError
	}
	return Logic
}

// diagnose picks the failure that explains the others, from the first reason of each kind.
func (l runLog) diagnose(reasons map[Failure]string, passed int) (Failure, string) {
	const noneCollected = 5 // pytest's exit status
	switch {
	case l.result.Status == sandbox.TimedOut:
		return Timeout, cmp.Or(reasons[Crash], "the tests ran out of time before any had begun")
	case l.result.Status == sandbox.OutOfMemory:
		return Crash, "the tests ran out of memory"
	case reasons[ImportError] != "":
		return ImportError, reasons[ImportError]
	case !l.collected || len(l.names) == 0 && l.status != noneCollected:
		return ImportError, "pytest stopped while it loaded the project"
	case reasons[Crash] != "":
		return Crash, reasons[Crash]
	case reasons[Logic] != "":
		return Logic, reasons[Logic]
	case !l.finished:
		return Crash, "pytest did not finish"
	case l.forged:
		return Crash, "a test that must fail did not, so the project interferes with the tests"
	case passed == 0:
		return NoTests, "no test ran: pytest looks for test_* functions in test_*.py files"
	}
	return "", ""
}
