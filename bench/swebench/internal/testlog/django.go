package testlog

import "strings"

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
	for word, status := range map[string]Status{"FAIL": Failed, "ERROR": Errored} {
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
