package repo

// This file words a run of the tests for a model.

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

// readLog fills in what the Log shows.
func (t *TestResult) readLog() {
	log := terminal.Render(t.Log)
	if !t.Passed && t.Failures == nil {
		t.Failures = failuresIn(log)
	}
	t.ran, t.failed, t.panicked = testsRun(log), testsFailed(log), !t.Passed && goPanic.MatchString(log)
	t.summarize()
}

func (t *TestResult) summarize() {
	if !t.worded {
		t.Summary = t.words(maxOutput)
	}
}

// whole is the Summary with no failure left out.
func (t *TestResult) whole() string {
	if t.worded {
		return t.Summary
	}
	return t.words(math.MaxInt32)
}

// words returns the outcome, what has changed since the start, and then the failures
// from the log, in about limit bytes.
func (t *TestResult) words(limit int) string {
	outcome := "The tests failed"
	if t.Passed {
		outcome = "The tests passed"
	}
	if t.ending != "" {
		outcome += " (" + strings.TrimSuffix(t.ending, ".") + ")"
	}
	var mended string
	if len(t.Mended) > 0 {
		mended = "Failed at the start, and no longer: " + clip.Line(some(t.Mended), 1000)
	}
	log := terminal.Render(t.Log)
	if t.Passed {
		if at := totals.FindStringIndex(log); at != nil { // what comes before is mostly warnings
			log = log[at[0]:]
		}
		return joinLines(outcome+".", mended, lastLines(withoutNoise(log), 600), joinLines(t.notes...))
	}
	names := listFailures("FAILED", t.Failures, limit/5)
	if t.compared {
		names = joinLines(listFailures("FAILED (new)", t.Broken, limit/7), listFailures("FAILED (as at the start)", t.FailedBefore(), limit/14))
	}
	if t.more > 0 {
		names = joinLines(names, fmt.Sprintf("%d more fail than at the start, under the same names or none.", t.more))
	}
	details := "\n" + t.details(withoutNoise(log), limit/10*7)
	// One or two old failures may be the issue's, and worth another look. More are the project's own trouble.
	if len(t.Broken)+t.more == 0 && len(t.FailedBefore()) > 2 && t.finished() && limit == maxOutput {
		details = joinLines(lastLines(withoutNoise(log), 200), "[No failure is new. To read of one, give it as the target.]")
	}
	return joinLines(outcome+".", names, mended, details, joinLines(t.notes...))
}

func listFailures(label string, names []string, limit int) string {
	var b strings.Builder
	for i, name := range names {
		if b.Len() > limit {
			fmt.Fprintf(&b, "and %d more\n", len(names)-i)
			break
		}
		fmt.Fprintf(&b, "%s %s\n", label, clip.Line(name, 200))
	}
	return b.String()
}

// details returns a short log whole, and of a long one the first failures and the end.
// Beside new failures, the accounts of the old ones only distract.
func (t *TestResult) details(log string, limit int) string {
	if len(t.Broken) > 0 {
		log = withoutAccounts(log, t.FailedBefore(), t.Broken)
	}
	if len(log) <= limit {
		return strings.ToValidUTF8(log, "\uFFFD")
	}
	if at := trouble.FindStringIndex(log); at != nil {
		log = log[min(at[0], len(log)-limit):]
	}
	return joinLines(clip.Middle(log, limit), "[The log is cut: run one test by itself to see all of its output.]")
}

var (
	// accountStart matches the heading of one failure's account, and accountEnd what follows the last.
	accountStart = regexp.MustCompile(`^(?:_+ .+ _+$|(?:FAIL|ERROR): |--- FAIL: |  ● | FAIL  |---- .+ stdout ----$)`)
	accountEnd   = regexp.MustCompile(`^(?:=+ .+ =+$|Ran \d+ test|FAIL(?:$|\t)|failures:$|\s*Test (?:Suites|Files))`)
	// ownName matches a test's own name, without its file, class or package.
	ownName = regexp.MustCompile(`^(?:\S+ > |.+ › |\S*:)?(\S.*?)(?: \(.*)?$`)
)

// withoutAccounts drops the accounts that are headed by one of old, and not by one of fresh.
func withoutAccounts(log string, old, fresh []string) string {
	heads := func(line string, names []string) bool {
		return slices.ContainsFunc(names[:min(len(names), 200)], func(name string) bool {
			return strings.Contains(line, ownName.ReplaceAllString(name, "$1"))
		})
	}
	var b strings.Builder
	dropping := false
	for line := range strings.SplitSeq(log, "\n") {
		switch {
		case accountEnd.MatchString(line):
			dropping = false
		case accountStart.MatchString(line) && strings.Trim(line, "_ ") != "":
			dropping = len(fresh) <= 200 && heads(line, old) && !heads(line, fresh)
		}
		if !dropping {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}

var (
	// noise matches the lines in which runners report progress, or a test that is well.
	noise = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`=+ test (?:session|process) starts =+|(?:platform \w+ --|rootdir:|configfile:|cachedir:|plugins:|testpaths:) .*`, // pytest
		`collect(?:ing \.\.\. collect)?ed \d+ items?|(?:\S+ )?[.sxXFE]+ *\[ *\d+%\]|\S+::.* (?:PASSED|SKIPPED|XFAIL)\b.*%\]`,
		`PASSED \S+::.*|[.sxFE]{4,}|\.+|.+ \.\.\. (?:ok|ignored|skipped .*|expected failure)`,                                     // unittest, cargo
		`(?:Creating|Destroying|Cloning) test database .*|System check identified no issues.*|Found \d+ tests?.*`,                 // Django
		`(?:executable|architecture|cache|ground types|numpy|random seed|hash randomization): .*|\S+\[\d+\] [.fwsX ]*(?:\[OK\])?`, // sympy
		`=== (?:RUN|PAUSE|CONT) .*|\s*--- (?:PASS|SKIP): .*|\?\s+\S+\s+\[no test files\]`,                                         // go
		`\s*(?:Compiling|Downloaded|Downloading|Finished|Fresh) .*|\[INFO\] *(?:-{3,}.*|Download.*|Copying.*)?`,                   // cargo, maven
		`\s*[✓✔] .*|PASS \S+.*|\s*ok \d+ - .*|\s*at .*(?:node_modules/|node:internal/).*`,                                         // JavaScript
	}, "|") + `)$`)
	warningsStart = regexp.MustCompile(`^=+ (?:warnings summary|slowest .*durations|PASSES).* =+$`)
	ruled         = regexp.MustCompile(`^(?:[=_⎯]{4,}.*[=_⎯]|-{20,}(?: .+ -+)?|(?:_ ){9,}_)$`)
	rule          = regexp.MustCompile(`(={3})=+|(-{4})-+|(_{3})_+|(⎯{3})⎯+|(_ _ _)(?: _)+`)
)

// withoutNoise drops what says nothing of a failure: progress, passes, pytest's
// warnings, frames of dependencies in JavaScript, and repeated lines.
func withoutNoise(log string) string {
	var kept []string
	inWarnings := false
	for line := range strings.SplitSeq(log, "\n") {
		line = strings.TrimRight(line, " ")
		if strings.HasPrefix(line, "=") || totals.MatchString(line) {
			inWarnings = warningsStart.MatchString(line)
		}
		// Only the runner's own rules are shortened. One in an assertion's text may be what differs.
		if ruled.MatchString(line) {
			line = rule.ReplaceAllString(line, "$1$2$3$4$5")
		}
		repeated := len(kept) > 0 && line == kept[len(kept)-1] && (line == "" || len(kept) > 1 && line == kept[len(kept)-2])
		if !inWarnings && !repeated && (len(line) > 2000 || !noise.MatchString(line)) {
			kept = append(kept, line)
		}
	}
	return strings.Trim(strings.Join(kept, "\n"), "\n")
}

// lastLines returns the whole lines among the last limit bytes of text.
func lastLines(text string, limit int) string {
	if len(text) > limit {
		_, text, _ = strings.Cut(text[len(text)-limit:], "\n")
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
