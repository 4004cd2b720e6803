package testlog

import (
	"regexp"
	"strings"
)

var (
	// A project's name may stand before the file's.
	jestFile = regexp.MustCompile(`^ ?(?:PASS|FAIL) +(.*?\.\w+)(?: \([\d.]+ ?m?s(?:, .*)?\))?(?: \(\d+ MB heap size\))?$`)
	jestTest = regexp.MustCompile(`^([✓√✕×○✎]) (.*?)(?: \([\d.]+ ?m?s\))?$`)

	vitestTest = regexp.MustCompile(`^ ([✓×↓□]) (?:(\|[^|]+\|) +)?(\S.*?\.\w+)(?::\d+(?::\d+)?)? > (.+?)` +
		`(?: \d+ms)?(?: \((?:retry|repeat) x\d+\))*(?: \d+ MB heap used)?$`)

	marks = map[string]Status{"✓": Passed, "√": Passed, "✕": Failed, "×": Failed, "○": Skipped, "✎": Skipped, "↓": Skipped, "□": Skipped}
)

// readJest reads the tree that --verbose prints under each file, and names each
// test FILE > GROUP > TEST.
func readJest(results Results, lines []string) {
	var names []string // the file, and the groups that are open in it
	for _, line := range lines {
		text := strings.TrimLeft(line, " ")
		depth := (len(line) - len(text)) / 2
		if match := jestFile.FindStringSubmatch(line); match != nil {
			names = []string{strings.TrimPrefix(match[1], "./")}
			continue
		}
		if text == "" || strings.HasPrefix(text, "● ") { // the tree has ended
			names = nil
		}
		if depth < 1 || depth > len(names) { // or the rest of a name that has several lines
			continue
		}
		names = append(names[:depth], text)
		if match := jestTest.FindStringSubmatch(text); match != nil {
			names = names[:depth]
			name := match[2]
			if marks[match[1]] == Skipped {
				_, name, _ = strings.Cut(name, " ") // "skipped" or "todo"
			}
			results.noteRepeated(strings.Join(names, " > ")+" > "+name, marks[match[1]])
		}
	}
}

// readVitest reads the lines of --reporter=verbose, and names tests as readJest does.
func readVitest(results Results, lines []string) {
	for _, line := range lines {
		if match := vitestTest.FindStringSubmatch(line); match != nil {
			results.noteRepeated(strings.TrimSpace(match[2]+" "+match[3])+" > "+match[4], marks[match[1]])
		}
	}
}
