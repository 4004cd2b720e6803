package mined

// This file separates Rust's tests from the code with which they share a file.

import (
	"regexp"
	"strings"
)

// HoldsBoth reports whether a file may hold tests beside its code.
func HoldsBoth(file string) bool { return strings.HasSuffix(file, ".rs") && !IsTest(file) }

var (
	testModule = regexp.MustCompile(`^(?:\r?\n)*#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+\s*\{`)
	// rustToken matches a brace, what one may hide in, and the start of an attribute with the empty lines before it.
	rustToken = regexp.MustCompile(`//.*|(?s:/\*.*?\*/|\bb?r"[^"]*"|\bb?r#".*?"#|\bb?r##".*?"##|"(?:\\.|[^"\\])*")|` +
		`'(?:\\.[^']*|[^'\\])'|[{}]|(?m:^(?:\r?\n)*#\[)`)
)

// cutTests returns Rust source without its top-level modules of tests, those
// modules, and the place in code at which the first has stood.
func cutTests(source string) (code, tests string, at int) {
	depth, start, done := 0, -1, 0
	for _, span := range rustToken.FindAllStringIndex(source, -1) {
		switch token := source[span[0]:span[1]]; {
		case token == "{":
			depth++
		case token == "}":
			depth--
			if depth != 0 || start < 0 {
				continue
			}
			rest := strings.TrimPrefix(strings.TrimPrefix(source[span[1]:], "\r"), "\n")
			end := len(source) - len(rest)
			if tests == "" {
				at = start
			}
			code, tests = code+source[done:start], tests+source[start:end]
			start, done = -1, end
		case depth == 0 && start < 0 && span[0] >= done && testModule.MatchString(source[span[0]:]):
			start = span[0]
		}
	}
	code += source[done:]
	if tests == "" {
		at = len(code)
	}
	return code, tests, at
}

// WithTests returns the Rust source with the modules of tests that other has, in
// place of its own.
func WithTests(source, other string) string {
	code, own, at := cutTests(source)
	_, tests, _ := cutTests(other)
	if tests == own {
		return source
	}
	before, after := code[:at], code[at:]
	if tests != "" && before != "" && !strings.HasSuffix(before, "\n") {
		before += "\n"
	}
	if tests != "" && after != "" && !strings.HasSuffix(tests, "\n") {
		tests += "\n"
	}
	return before + tests + after
}
