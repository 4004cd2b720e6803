package testlog

import (
	"regexp"
	"strings"
)

var (
	// The hash in a program's name changes with the checkout's path.
	cargoProgram = regexp.MustCompile(`^ +Running (?:unittests )?(\S+) \((?:.*/)?([\w-]+)-[0-9a-f]{16}\)$`)
	cargoDocs    = regexp.MustCompile(`^ +Doc-tests (\S+)$`)
	cargoTest    = regexp.MustCompile(`^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)$`)
	// The line of a documentation test moves with every edit above it.
	cargoLine     = regexp.MustCompile(` ?\(line \d+\)$`)
	cargoStatuses = map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
)

// readCargo names each test CRATE FILE::TEST, and one in the documentation
// CRATE doctest::FILE - ITEM. The examples of one item count as one test.
func readCargo(results Results, lines []string) {
	var program, open string // open is a test whose own output has come before its status
	reporting := false       // among the failures' output, which may quote anything
	for _, line := range lines {
		word := line
		if match := cargoProgram.FindStringSubmatch(line); match != nil {
			program, open, reporting = match[2]+" "+match[1], "", false
		} else if match := cargoDocs.FindStringSubmatch(line); match != nil {
			program, open, reporting = match[1]+" doctest", "", false
		} else if line == "failures:" || line == "successes:" {
			open, reporting = "", true
		} else if match := cargoTest.FindStringSubmatch(line); match != nil && program != "" && !reporting {
			open, word = program+"::"+cargoLine.ReplaceAllString(match[1], ""), match[2]
		}
		word, _, _ = strings.Cut(word, ",") // a reason may follow "ignored"
		if status := cargoStatuses[word]; status != "" && open != "" {
			results.noteRepeated(open, status)
			open = ""
		}
	}
}
