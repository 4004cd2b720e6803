package testlog

import (
	"regexp"
	"strings"
)

var sympyHeading = regexp.MustCompile(`^_* (\S+\.py:\S+) _*$`)

// sympyLine reads the output of bin/test, "test_name ok". Names carry no file,
// so of two tests with one name the later counts.
func sympyLine(results Results, line string) {
	if match := sympyHeading.FindStringSubmatch(line); match != nil {
		results[match[1]] = Failed
	}
	line = strings.TrimFunc(line, isSpace)
	if !strings.HasPrefix(line, "test_") {
		return
	}
	switch name := words(line)[0]; line[strings.LastIndex(line, " ")+1:] {
	case "ok":
		results[name] = Passed
	case "F":
		results[name] = Failed
	case "E":
		results[name] = Errored
	}
}
