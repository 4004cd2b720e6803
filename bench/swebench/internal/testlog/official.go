package testlog

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The parsers in this file give the results of the harness's own, accidents
// included. A line that they misread is misread in the lists of tests too.

var (
	statuses         = []Status{Passed, Failed, Errored, Skipped, XFailed}
	colour           = regexp.MustCompile(`\[\d+m|[\x01-\x1f]`) // all that the harness removes
	sympyHeading     = regexp.MustCompile(`^_* (\S+\.py:\S+) _*$`)
	unittestFailures = map[string]Status{"FAIL": Failed, "ERROR": Errored}
	sympyWords       = map[string]Status{"ok": Passed, "F": Failed, "E": Errored}
	skipCount        = regexp.MustCompile(`^\[\d+\]$`)
	mouseButtons     = strings.NewReplacer("MouseButton.LEFT", "1", "MouseButton.RIGHT", "3")
)

// parse returns the status of each test in text.
func (p Parser) parse(text string) Results {
	results := Results{}
	read := p.pytestLine
	switch p.Form {
	case Exact:
		return readExact(text)
	case Auto:
		return readAuto(text)
	case Django:
		read = new(djangoReader).line
	case Sympy:
		read = sympyLine
	case Seaborn:
		read = seabornLine
	}
	for line := range strings.SplitSeq(text, "\n") {
		read(results, line)
	}
	return results
}

// isSpace is Python's idea of white space.
func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

func words(line string) []string { return strings.FieldsFunc(line, isSpace) }

// Cut reports whether id ends within its parameters, as one cut at a space does.
func Cut(id string) bool { return strings.Count(id, "[") > strings.Count(id, "]") }

// hasStatus reports whether a status stands in line, where at is a test for a prefix or a suffix.
func hasStatus(line string, at func(line, word string) bool) bool {
	return slices.ContainsFunc(statuses, func(s Status) bool { return at(line, string(s)) })
}

// pytestLine reads one line in any of the forms of pytest but seaborn's.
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
	passedWithin := strings.Contains(line, " PASSED ")
	switch w := words(line); {
	case len(w) < 2:
	case strings.HasPrefix(line, string(Failed)):
		results[w[1]] = Failed
	case passedWithin && w[1] == string(Passed):
		results[w[0]] = Passed
	case !passedWithin && strings.HasPrefix(line, string(Passed)):
		results[w[1]] = Passed
	}
}

// A djangoReader reads unittest's verbose output, "name ... ok". The name of a
// test with a docstring is that docstring's first line, and whatever is printed
// meanwhile pushes the status to a later line.
type djangoReader struct {
	last     string // the latest test to have started
	bannered string // the test into whose line the runner's buffered banner fell
	previous string // the line before
}

func (d *djangoReader) line(results Results, line string) {
	line = strings.TrimFunc(line, isSpace)
	if name, rest, ok := strings.Cut(line, " ... "); ok {
		d.last = name
		if strings.HasPrefix(rest, "Testing against Django installed in ") {
			d.bannered = name
		}
	}
	djangoStatus(results, line)
	if strings.HasPrefix(line, "ok") && d.last != "" {
		results[d.last] = Passed
	}
	if line == "ok" && d.bannered != "" && strings.HasSuffix(d.previous, " silenced).") {
		results[d.bannered], d.bannered = Passed, ""
	}
	d.previous = line
}

// djangoStatus records a status that stands on the same line as its name.
func djangoStatus(results Results, line string) {
	for _, ending := range []string{" ... ok", " ... OK", " ...  OK"} {
		if name, ok := strings.CutSuffix(line, ending); ok {
			results[afterMigration(name)] = Passed
		}
	}
	if name, _, ok := strings.Cut(line, " ... skipped"); ok {
		results[name] = Skipped
	}
	for word, status := range unittestFailures {
		if strings.HasSuffix(line, " ... "+word) {
			name, _, _ := strings.Cut(line, " ... "+word)
			results[name] = status
		}
		if strings.HasPrefix(line, word+":") { // the heading of a traceback
			if w := words(line); len(w) > 1 {
				results[w[1]] = status
			}
		}
	}
}

// afterMigration drops a migration's unfinished progress line from before a name.
func afterMigration(name string) string {
	if progress, test, ok := strings.Cut(name, "...test_"); ok && strings.HasPrefix(progress, "Applying ") {
		return "test_" + test
	}
	return name
}

// sympyLine reads the output of bin/test, "test_name ok". Names carry no file,
// so of two tests with one name the later counts.
func sympyLine(results Results, line string) {
	if match := sympyHeading.FindStringSubmatch(line); match != nil {
		results[match[1]] = Failed
	}
	line = strings.TrimFunc(line, isSpace)
	if status := sympyWords[line[strings.LastIndex(line, " ")+1:]]; status != "" && strings.HasPrefix(line, "test_") {
		results[words(line)[0]] = status
	}
}
