package testlog

import (
	"regexp"
	"strconv"
	"strings"
)

var (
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
