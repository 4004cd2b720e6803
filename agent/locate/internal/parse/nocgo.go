//go:build !cgo

package parse

import "context"

// HasCgo reports whether this build has tree-sitter.
const HasCgo = false

// parsePython makes the whole file one symbol.
func parsePython(_ context.Context, f *File, _ bool) bool {
	new(content).scanPython(f.Text).fill(&f.Symbols[0])
	f.Unparsed = true
	return true
}

func query(context.Context, *File) ([]match, bool) { return nil, false }
