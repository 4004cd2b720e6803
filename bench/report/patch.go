package report

import (
	"cmp"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
)

// patchedFiles returns the paths that solution changes, if it is a unified diff.
func patchedFiles(solution string) []string {
	if solution = strings.TrimLeft(solution, "\r\n"); !strings.HasPrefix(solution, "diff ") && !strings.HasPrefix(solution, "--- ") {
		return nil
	}
	var files []string
	var previous string
	for line := range strings.Lines(solution) {
		if strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- ") {
			files = append(files, cmp.Or(headerPath(line, "b/"), headerPath(previous, "a/")))
		}
		previous = line
	}
	return files
}

// headerPath returns the path in a "---" or "+++" line, or "" for /dev/null.
func headerPath(line, prefix string) string {
	path, _, _ := strings.Cut(strings.TrimRight(line[4:], "\r\n"), "\t")
	if path == "/dev/null" {
		return ""
	}
	return strings.TrimPrefix(strings.Trim(path, `"`), prefix)
}

// firstTouch returns the first step, from 1, whose code or tool calls name one
// of files, or 0.
func firstTouch(steps []agent.Step, files []string) int {
	for i, step := range steps {
		action := step.Source()
		for _, use := range step.Tools {
			action += "\n" + string(use.Args)
		}
		for _, file := range files {
			if namesFile(action, file) {
				return i + 1
			}
		}
	}
	return 0
}

// namesFile reports whether text holds path other than as part of a longer name.
func namesFile(text, path string) bool {
	inName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	for from := 0; path != ""; from++ {
		i := strings.Index(text[from:], path)
		if i < 0 {
			break
		}
		if from += i; !inName(from-1) && !inName(from+len(path)) {
			return true
		}
	}
	return false
}
