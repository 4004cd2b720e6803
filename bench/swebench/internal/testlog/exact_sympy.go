package testlog

import "regexp"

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
