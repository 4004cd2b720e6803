package mirror

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// globs holds patterns as their path elements, among which ** stands for any
// number of directories.
type globs [][]string

func compile(patterns []string) (g globs, err error) {
	for _, pattern := range patterns {
		text := strings.TrimSuffix(filepath.ToSlash(pattern), "/")
		if _, err := path.Match(text, ""); err != nil || text == "" {
			return nil, fmt.Errorf("%q is not a valid glob", pattern)
		}
		if !strings.Contains(text, "/") {
			text = "**/" + text
		}
		g = append(g, strings.Split(strings.TrimPrefix(path.Clean(text), "/"), "/"))
	}
	return g, nil
}

// match reports whether a pattern matches name or a directory above it.
func (g globs) match(name string) bool {
	return slices.ContainsFunc(g, func(pattern []string) bool { return match(pattern, strings.Split(name, "/")) })
}

func match(pattern, name []string) bool {
	if len(pattern) == 0 || len(name) == 0 {
		return len(pattern) == 0
	}
	if pattern[0] == "**" {
		return match(pattern[1:], name) || match(pattern, name[1:])
	}
	ok, _ := path.Match(pattern[0], name[0])
	return ok && match(pattern[1:], name[1:])
}

// reachesInto reports whether a pattern spells out a path below dir.
func (g globs) reachesInto(dir string) bool {
	return slices.ContainsFunc(g, func(pattern []string) bool { return strings.HasPrefix(strings.Join(pattern, "/"), dir+"/") })
}

// mayMatchBelow reports whether a pattern could match a path below dir.
func (g globs) mayMatchBelow(dir string) bool {
	return slices.ContainsFunc(g, func(pattern []string) bool {
		for i, element := range strings.Split(dir, "/") {
			if i < len(pattern) && pattern[i] == "**" {
				return true
			}
			if i+1 >= len(pattern) || !match(pattern[i:i+1], []string{element}) {
				return false
			}
		}
		return true
	})
}
