package locbench

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate"
)

// goldOf returns the existing files that a unified diff changes, and the
// existing functions and methods in them.
func goldOf(patch string, symbolsOf func(path string) []locate.Symbol) (gold ranking) {
	var symbols []locate.Symbol
	for _, c := range changesIn(patch) {
		if n := len(gold.Files); n == 0 || gold.Files[n-1] != c.path {
			gold.Files, symbols = append(gold.Files, c.path), symbolsOf(c.path)
		}
		for _, s := range symbols {
			if name := s.Path + ":" + s.Name; c.touches(s) && !slices.Contains(gold.Functions, name) {
				gold.Functions = append(gold.Functions, name)
			}
		}
	}
	return gold
}

// A change is a line removed from a file, or text inserted after a line.
type change struct {
	path string
	line int // in the old file
	// inserted is the first inserted line that is not blank, and previous the
	// last such line of the old file before it.
	inserted, previous string
	// decorates reports that the last line inserted is a decorator.
	decorates bool
}

func (c change) touches(s locate.Symbol) bool {
	switch inserted := strings.TrimSpace(c.inserted); {
	case s.Kind != "function" && s.Kind != "method":
		return false
	case inserted == "":
		return s.StartLine <= c.line && c.line <= s.EndLine
	case c.line+1 == s.StartLine && c.decorates:
		return true
	case c.line == s.EndLine:
		// Python has no closing brace: the lines go on with the body if they
		// are indented, and open no definition further out than its last line.
		opens := strings.HasPrefix(inserted, "def ") || strings.HasPrefix(inserted, "async def ") || strings.HasPrefix(inserted, "@")
		body := 4 * (1 + strings.Count(s.Name, "."))
		return !strings.HasSuffix(s.Path, ".go") && (indent(c.inserted) >= body || !opens && indent(c.inserted) >= max(indent(c.previous), 1))
	}
	return s.StartLine <= c.line && c.line < s.EndLine
}

func indent(line string) int {
	return len(strings.ReplaceAll(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t", "    "))
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// changesIn reads a unified diff. It goes by the hunks' counts, so that a
// removed line which starts with two dashes is not taken for a header.
func changesIn(patch string) (changes []change) {
	lines := strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n")
	path := ""
	for i := 0; i < len(lines); i++ {
		if name, ok := strings.CutPrefix(lines[i], "--- "); ok {
			path = oldPath(name)
		} else if m := hunkHeader.FindStringSubmatch(lines[i]); m != nil {
			h := hunk{path: path, line: number(m[1]), old: number(m[2]), added: number(m[3])}
			if h.old > 0 {
				h.line-- // an empty range names the line before it already
			}
			for ; i+1 < len(lines) && (h.old > 0 || h.added > 0); i++ {
				h.read(lines[i+1])
			}
			if path != "" {
				changes = append(append(changes, change{path: path}), h.changes...)
			}
		}
	}
	return changes
}

type hunk struct {
	path       string
	line       int // the last line read of the old file
	old, added int // lines left to read of each side
	previous   string
	changing   bool // this run of changed lines is on record
	changes    []change
}

func (h *hunk) read(line string) {
	mark, text := cmp.Or(line, " ")[0], cmp.Or(line, " ")[1:]
	blank := strings.TrimSpace(text) == ""
	switch mark {
	case '+':
		if h.added--; !blank && !h.changing {
			h.changes, h.changing = append(h.changes, change{path: h.path, line: h.line, inserted: text, previous: h.previous}), true
		}
		if h.changing {
			h.changes[len(h.changes)-1].decorates = strings.HasPrefix(strings.TrimSpace(text), "@")
		}
	case '-':
		if h.old, h.line = h.old-1, h.line+1; !blank {
			h.changes, h.changing = append(h.changes, change{path: h.path, line: h.line}), true
		}
	case '\\':
	default:
		if h.old, h.added, h.line, h.changing = h.old-1, h.added-1, h.line+1, false; !blank {
			h.previous = text
		}
	}
}

// oldPath returns the path in a "---" header, or "" for a new file.
func oldPath(name string) string {
	name, _, _ = strings.Cut(name, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	if name == "/dev/null" {
		return ""
	}
	return strings.TrimPrefix(name, "a/")
}

// number reads a number of a hunk's header, in which a missing count is 1.
func number(text string) int {
	n, _ := strconv.Atoi(cmp.Or(text, "1"))
	return n
}
