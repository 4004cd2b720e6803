package project

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A history remembers the tests of a project's earlier versions by their names, so
// that a repair cannot pass by losing or gutting them unnoticed.
type history map[string]pastTest

type pastTest struct {
	source string   // a digest of its first version that parsed
	cases  int      // the most that it has run
	failed []string // those of its cases that ever failed, by their parameters
}

// add records the tests of a version.
func (h history) add(r Report) {
	for name, source := range r.sources {
		file, _, _ := strings.Cut(name, "::")
		past, ran := h[name], r.cases(name)
		past.source = cmp.Or(past.source, source)
		for parameters, passed := range ran {
			if !passed {
				past.failed = append(past.failed, parameters)
			}
		}
		past.cases = max(past.cases, len(ran))
		if len(ran) > 0 || slices.Contains(r.failures, file) {
			h[name] = past
		}
	}
}

// miss records that a version is known to run less of some tests than an earlier one did.
func (h history) miss(r Report, names []string) {
	for _, name := range names {
		h[name] = pastTest{source: h[name].source, cases: len(r.cases(name)) + 1}
	}
}

// compare names the earlier tests of which a version runs less, and those that it
// has changed. It follows a test that has moved to another file.
func (h history) compare(r Report) (dropped, rewritten []string) {
	for name := range r.sources {
		for _, old := range slices.Sorted(maps.Keys(h)) {
			_, known := h[name]
			if _, stayed := r.sources[old]; !known && !stayed && inFile(old) == inFile(name) {
				h[name] = h[old]
				delete(h, old)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h)) {
		past, ran := h[name], r.cases(name)
		lost := slices.ContainsFunc(past.failed, func(parameters string) bool { _, ok := ran[parameters]; return !ok })
		switch source, defined := r.sources[name]; {
		case !defined, r.Failure == "" && len(ran) < max(past.cases, 1):
			dropped = append(dropped, name)
		case past.source != "" && source != "" && past.source != source, r.Failure == "" && lost:
			rewritten = append(rewritten, name)
		}
	}
	return dropped, rewritten
}

// inFile returns a test's name without its file.
func inFile(name string) string {
	_, rest, _ := strings.Cut(name, "::")
	return rest
}

// cases returns whether each case of a test passed, by its parameters. Those that
// were skipped are left out.
func (r Report) cases(name string) map[string]bool {
	ran := map[string]bool{}
	for _, t := range r.Tests {
		if function, parameters, _ := strings.Cut(t.Name, "["); function == name && (t.Passed || slices.Contains(r.failures, t.Name)) {
			ran[parameters] = t.Passed
		}
	}
	return ran
}
