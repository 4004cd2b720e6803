//go:build !cgo

package parse

import "context"

// HasPython reports whether this build can parse Python.
const HasPython = false

type pythonParser struct{}

func (*pythonParser) close() {}

// parse makes the whole file one symbol, since tree-sitter needs cgo.
func (*pythonParser) parse(_ context.Context, f *File) bool {
	var c content
	scanPython(&c, f.Text)
	c.fill(&f.Symbols[0])
	f.Unparsed = true
	return true
}
