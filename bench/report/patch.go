package report

import (
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/patch"
)

// patchedFiles returns the paths that solution changes, if it is a unified diff
// rather than source code that holds one.
func patchedFiles(solution string) []string {
	if start := strings.TrimLeft(solution, "\r\n"); !strings.HasPrefix(start, "diff ") && !strings.HasPrefix(start, "--- ") {
		return nil
	}
	return mapped(patch.Files(solution), patch.File.Path)
}

// firstTouch returns the first step, from 1, whose code or tool calls name one
// of files, or 0.
func firstTouch(steps []agent.Step, files []string) int {
	if len(files) == 0 {
		return 0 // without spelling out every step of every result that is no patch
	}
	return 1 + slices.IndexFunc(steps, func(step agent.Step) bool {
		action := step.Source()
		for _, use := range step.Tools {
			action += "\n" + string(use.Args)
		}
		return slices.ContainsFunc(files, func(file string) bool { return namesFile(action, file) })
	})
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
		from += i
		if !inName(from-1) && !inName(from+len(path)) {
			return true
		}
	}
	return false
}
