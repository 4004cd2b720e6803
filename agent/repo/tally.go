package repo

import (
	"regexp"
	"strconv"
	"strings"
)

// A tally matches a line in which a common runner sums up. Each number in it
// that stands beside one of the words adds to the tests that ran, or takes away.
type tally struct{ line, add, subtract *regexp.Regexp }

func newTally(line, add, subtract string) tally {
	return tally{regexp.MustCompile(`(?m)^` + line + `.*$`), regexp.MustCompile(add), regexp.MustCompile(subtract)}
}

const never = `$.`

var tallies = []tally{
	newTally(`=* ?\d+ \w+.* in [\d.]+ ?s`, `(\d+) (?:passed|failed)`, never),                         // pytest
	newTally(`SUBFAIL`, never, `^SUBFAIL()`),                                                         // which counts these as failed
	newTally(`(?:Ran \d+ test|OK \(|FAILED \()`, `Ran (\d+)`, `(?:skipped|expected failures)=(\d+)`), // unittest
	newTally(`(?:ok  |FAIL)\t`, `^()\S+\s+\S`, `\[(?:no tests to run|\w+ failed)\]()`),               // go, by package
	newTally(`--- (?:PASS|FAIL): `, `^--- PASS()`, never),                                            // go -v
	newTally(`test result: `, `(\d+) (?:passed|failed)`, never),                                      // cargo
	newTally(`\s*Tests:? +\d`, `(\d+) (?:passed|failed)`, never),                                     // jest, vitest
	newTally(`\s+\d+ (?:passing|failing)`, `(\d+) (?:passing|failing)`, never),                       // mocha
	newTally(`(?:#|ℹ) (?:pass|fail) `, `(?:pass|fail) +(\d+)`, never),                                // TAP, node
	newTally(`(?:\[\w+\] )?Tests run: `, `run: (\d+)`, `Skipped: (\d+)`),                             // maven
	newTally(`\d+ (?:examples?|runs|tests?), `, `^(\d+)`, `(\d+) (?:pending|skip|excluded)`),         // rspec, minitest, ExUnit
	newTally(`\d+% tests passed`, `out of (\d+)`, never),                                             // ctest
}

// testsRun returns how many tests a log says have passed or failed. It is 0 for
// a runner that is not known, and only good for comparing two logs of one command.
func testsRun(log string) (n int) {
	for _, t := range tallies {
		lines := t.line.FindAllString(log, -1)
		n += sum(t.add, lines) - sum(t.subtract, lines)
	}
	return max(n, 0)
}

// sum adds up the numbers that pattern captures, and 1 for an empty capture.
func sum(pattern *regexp.Regexp, lines []string) (total int) {
	for _, line := range lines {
		for _, m := range pattern.FindAllStringSubmatch(strings.TrimSpace(line), -1) {
			n, err := strconv.Atoi(m[1])
			if err != nil {
				n = 1
			}
			total += n
		}
	}
	return total
}
