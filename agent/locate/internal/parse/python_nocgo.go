//go:build !cgo

package parse

import "context"

// HasPython reports whether this build can parse Python.
const HasPython = false

// parsePython makes the whole file one symbol, since tree-sitter needs cgo.
func parsePython(_ context.Context, f *File, _ bool) bool {
	new(content).scanPython(f.Text).fill(&f.Symbols[0])
	f.Unparsed = true
	return true
}
