package harness

import (
	"slices"
	"strconv"
	"strings"
)

// Paths returns every path that a patch adds, changes, renames or deletes.
func Paths(patch string) []string {
	var paths []string
	add := func(names ...string) {
		for _, name := range names {
			if _, path, ok := strings.Cut(name, "/"); ok && name != "/dev/null" && path != "" {
				paths = append(paths, path)
			}
		}
	}
	lines := strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n")
	for i, line := range lines {
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			add(splitNames(names))
		} else if i >= 2 && strings.HasPrefix(line, "@@ -") && strings.HasPrefix(lines[i-2], "--- ") && strings.HasPrefix(lines[i-1], "+++ ") {
			before, _, _ := strings.Cut(lines[i-2][4:], "\t")
			after, _, _ := strings.Cut(lines[i-1][4:], "\t")
			add(unquote(before), unquote(after))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// splitNames takes apart the rest of a "diff --git" line.
func splitNames(names string) (before, after string) {
	if half := len(names) / 2; half > 2 && names[half] == ' ' && names[2:half] == names[min(half+3, len(names)):] { // no rename
		return unquote(names[:half]), unquote(names[half+1:])
	}
	at := max(strings.LastIndex(names, " b/"), strings.LastIndex(names, ` "b/`))
	if at < 0 {
		return "", ""
	}
	return unquote(names[:at]), unquote(names[at+1:])
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// dataEndings end the names of files that the harness never runs as tests.
var dataEndings = []string{".json", ".png", "csv", ".txt", ".md", ".jpg", ".jpeg", ".pkl", ".yml", ".yaml", ".toml"}

// TestFiles returns the files of a test patch that the harness runs, in the
// patch's order. It overlooks names that git has quoted.
func TestFiles(patch string) []string {
	var files []string
	for line := range strings.Lines(patch) {
		names, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "diff --git ")
		if !ok || strings.Contains(names, `"`) {
			continue
		}
		_, after := splitNames(names)
		name, ok := strings.CutPrefix(after, "b/")
		if ok && !slices.ContainsFunc(dataEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			files = append(files, name)
		}
	}
	return files
}
