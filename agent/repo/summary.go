package repo

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

var (
	// failedTest matches the lines in which common runners name a failure.
	failedTest = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?:FAILED|ERROR) ([^\s(][^\s\[]*(?:\[.*?\]\S*)?)(?: - .*)?`, // pytest
		`(?:FAIL|ERROR): (\w+ \(.*)`,                                 // unittest
		`\s*--- FAIL: (\S+).*`,                                       // go
		`FAIL\s+(\S+ \[\w+ failed\])`,                                // go, when a package does not build
		`test (.+) \.\.\. FAILED`,                                    // cargo
		`\s*not ok \d+ (?:- )?(.+)`,                                  // TAP, node
		`\s*● (.+ › .+)`,                                             // jest
		`\s*FAIL\s+(\S+ > .+)`,                                       // vitest
		`\[ERROR\] (\S+) .*<<< (?:FAILURE|ERROR)!`,                   // maven
		`\[  FAILED  \] (\w\S*\.\S+).*`,                              // googletest
		`rspec (\./\S+) .*`,                                          // rspec
	}, "|") + `)$`)

	// trouble matches the line at which the account of a failure begins.
	trouble = regexp.MustCompile(`(?m)^(?:=+ (?:FAILURES|ERRORS) =+|(?:FAIL|ERROR): |Traceback |\s*--- FAIL|panic: |failures:|\s*not ok |\s*● |error(?:\[\w+\])?: |\S+:\d+:\d+: )`)
)

// summarize fills in the Failures and the Summary from the Log.
func (t *TestResult) summarize(ending string) {
	log := terminal.Render(t.Log)
	if ending != "" {
		ending = " (" + strings.TrimSuffix(ending, ".") + ")"
	}
	if t.Passed {
		t.Summary = joinLines("The tests passed"+ending+".", lastLines(log, 600))
		return
	}
	if t.Failures == nil {
		t.Failures = failuresIn(log)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "The tests failed%s.\n", ending)
	for i, name := range t.Failures {
		if b.Len() > maxOutput/5 {
			fmt.Fprintf(&b, "and %d more\n", len(t.Failures)-i)
			break
		}
		fmt.Fprintf(&b, "FAILED %s\n", clip.Line(name, 200))
	}
	t.Summary = joinLines(b.String(), "\n"+details(log, maxOutput*7/10))
}

func failuresIn(log string) (names []string) {
	seen := map[string]bool{}
	for line := range strings.SplitSeq(log, "\n") {
		if len(line) > 2000 {
			continue
		}
		if match := failedTest.FindStringSubmatch(line); match != nil {
			if name := strings.Join(match[1:], ""); !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
	}
	return names
}

// details returns a short log whole, and of a long one the first failures and
// the end.
func details(log string, limit int) string {
	if len(log) <= limit {
		return strings.ToValidUTF8(log, "\uFFFD")
	}
	if at := trouble.FindStringIndex(log); at != nil {
		log = log[min(at[0], len(log)-limit):]
	}
	return joinLines(clip.Middle(log, limit), "[The log is cut: run one test by itself to see all of its output.]")
}

// lastLines returns the whole lines among the last limit bytes of text.
func lastLines(text string, limit int) string {
	if len(text) > limit {
		_, text, _ = strings.Cut(text[len(text)-limit:], "\n")
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
