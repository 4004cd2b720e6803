package testlog

import (
	"encoding/json"
	"regexp"
	"strings"
)

var (
	// What a test has printed without ending its line stands before its result.
	goResult   = regexp.MustCompile(`--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$`)
	goPackage  = regexp.MustCompile(`^(?:ok  |FAIL)\t(\S+)(?:\t| \[|$)`)
	goStatuses = map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}
)

// readGo reads go test with -v or -json, and names each test PACKAGE::TEST.
func readGo(results Results, lines []string) {
	pending := Results{} // a package is named only after its tests
	for _, line := range lines {
		var event struct{ Action, Package, Test string }
		if strings.HasPrefix(line, `{"Time":`) && json.Unmarshal([]byte(line), &event) == nil {
			if status := goStatuses[event.Action]; status != "" && event.Test != "" {
				results.note(event.Package+"::"+event.Test, status)
			}
		} else if match := goResult.FindStringSubmatch(line); match != nil {
			pending.note(match[2], goStatuses[strings.ToLower(match[1])])
		} else if match := goPackage.FindStringSubmatch(line); match != nil {
			for name, status := range pending {
				results.note(match[1]+"::"+name, status)
			}
			clear(pending)
		}
	}
}
