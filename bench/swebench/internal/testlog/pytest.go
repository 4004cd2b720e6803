package testlog

import (
	"regexp"
	"slices"
	"strings"
)

var (
	statuses     = []Status{Passed, Failed, Errored, Skipped, XFailed}
	colour       = regexp.MustCompile(`\[\d+m|[\x01-\x1f]`)
	skipCount    = regexp.MustCompile(`^\[\d+\]$`)
	mouseButtons = strings.NewReplacer("MouseButton.LEFT", "1", "MouseButton.RIGHT", "3")
)

// Cut reports whether id ends within its parameters, as one cut at a space does.
func Cut(id string) bool { return strings.Count(id, "[") > strings.Count(id, "]") }

func hasStatus(line string, at func(line, word string) bool) bool {
	return slices.ContainsFunc(statuses, func(s Status) bool { return at(line, string(s)) })
}

func (p Parser) pytestLine(results Results, line string) {
	switch p.Form {
	case PytestV2:
		line = colour.ReplaceAllString(line, "")
	case Matplotlib:
		line = mouseButtons.Replace(line)
	}
	switch {
	case hasStatus(line, strings.HasPrefix):
		p.statusFirst(results, line)
	case p.Form == PytestV2 && hasStatus(line, strings.HasSuffix):
		p.statusLast(results, line)
	}
}

// wholeIDs reports whether ids keep their spaces.
func (p Parser) wholeIDs() bool { return p.V5 && p.Form == PytestV2 }

// statusFirst reads a line of the summary: "FAILED id - message".
func (p Parser) statusFirst(results Results, line string) {
	if failed := strings.HasPrefix(line, string(Failed)); failed && p.wholeIDs() {
		line, _, _ = strings.Cut(line, " - ")
	} else if failed {
		line = strings.ReplaceAll(line, " - ", " ")
	}
	w := words(line)
	if len(w) < 2 {
		return
	}
	status, id := Status(w[0]), w[1]
	switch {
	case p.V5 && status == Skipped && skipCount.MatchString(id):
		return
	case p.wholeIDs():
		id = strings.Join(w[1:], " ")
	case p.Form == PytestOptions:
		id = shortenPath(id)
	}
	// Several tests can share a cut id, and then any failure counts.
	if !Cut(id) || !results[id].Bad() || status.Bad() {
		results[id] = status
	}
}

// statusLast reads a line of verbose output: "id PASSED".
func (p Parser) statusLast(results Results, line string) {
	w := words(line)
	if last := len(w) - 1; last > 0 && p.wholeIDs() {
		results[strings.Join(w[:last], " ")] = Status(w[last])
	} else if last > 0 {
		results[w[0]] = Status(w[1])
	}
}

// shortenPath turns "test[/a/b]" into "test[/b]". Whatever follows the last
// bracket is dropped.
func shortenPath(id string) string {
	open, end := strings.Index(id, "["), strings.LastIndex(id, "]")
	if open < 0 || end < open {
		return id
	}
	param := id[open+1 : end]
	if strings.HasPrefix(param, "/") && !strings.HasPrefix(param, "//") && !strings.Contains(param, "*") {
		param = param[strings.LastIndex(param, "/"):]
	}
	return id[:open] + "[" + param + "]"
}

// seabornLine knows passes, in either order, and failures. An error, a skip or
// an expected failure leaves its test missing.
func seabornLine(results Results, line string) {
	switch w := words(line); {
	case len(w) < 2:
	case strings.HasPrefix(line, string(Failed)):
		results[w[1]] = Failed
	case strings.Contains(line, " PASSED "):
		if w[1] == string(Passed) {
			results[w[0]] = Passed
		}
	case strings.HasPrefix(line, string(Passed)):
		results[w[1]] = Passed
	}
}
