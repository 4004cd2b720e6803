package graph

import (
	"path"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// modules finds the node of the module that an import names. A Go package is
// known by the node of its first file.
type modules struct {
	g        *Graph
	byPath   map[string]int // Python, by path without .py or /__init__.py
	absolute map[string]int // Python, by the end of that path which imports it
	packages map[string]int // Go, by directory
}

func newModules(g *Graph) *modules {
	m := &modules{g: g, byPath: map[string]int{}, absolute: map[string]int{}, packages: map[string]int{}}
	for _, f := range g.Files {
		switch f.Language {
		case parse.Python:
			m.byPath[modulePath(f.Path)] = f.Node
		case parse.Go:
			if _, ok := m.packages[path.Dir(f.Path)]; !ok {
				m.packages[path.Dir(f.Path)] = f.Node
			}
		}
	}
	// Any directory that is no package may be on sys.path. Where two modules
	// would have one name, the one nearer the root takes it.
	for _, f := range g.Files {
		if f.Language != parse.Python {
			continue
		}
		full := modulePath(f.Path)
		for rest, more := full, true; more; _, rest, more = strings.Cut(rest, "/") {
			if _, inPackage := m.byPath[strings.TrimSuffix(full[:len(full)-len(rest)], "/")]; inPackage {
				continue
			}
			if other, taken := m.absolute[rest]; !taken || strings.Count(f.Path, "/") < strings.Count(g.FileOf(other).Path, "/") {
				m.absolute[rest] = f.Node
			}
		}
	}
	return m
}

func modulePath(file string) string {
	if path.Base(file) == "__init__.py" {
		return path.Dir(file)
	}
	return strings.TrimSuffix(file, path.Ext(file))
}

// scope returns the node that owns the top-level names of f.
func (m *modules) scope(f *File) int {
	if f.Language == parse.Go {
		return m.packages[path.Dir(f.Path)]
	}
	return f.Node
}

// find returns the module that f imports under the given spelling, or [None].
func (m *modules) find(f *File, module string) int {
	if f.Language == parse.Go {
		return m.goPackage(module)
	}
	name := strings.TrimLeft(module, ".")
	dots := len(module) - len(name)
	name = strings.ReplaceAll(name, ".", "/")
	if dots > 0 {
		return at(m.byPath, path.Join(f.Path, strings.Repeat("../", dots), name))
	}
	return at(m.absolute, name)
}

// goPackage finds the directory that the longest end of an import path names.
// A path of one element belongs to the standard library.
func (m *modules) goPackage(module string) int {
	for _, rest, more := strings.Cut(module, "/"); more; _, rest, more = strings.Cut(rest, "/") {
		if node, ok := m.packages[rest]; ok {
			return node
		}
	}
	return None
}

func at[K comparable](nodes map[K]int, k K) int {
	if node, ok := nodes[k]; ok {
		return node
	}
	return None
}
