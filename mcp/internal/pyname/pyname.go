// Package pyname gives Python names to tools and parameters.
package pyname

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/internal/pytext"
)

// maxLen leaves room for a suffix within the 64 characters that providers allow.
const maxLen = 58

var invalid = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// valid returns name if it is a Python name, and otherwise one like it.
func valid(name string) string {
	name = invalid.ReplaceAllString(name, "_")
	if name == "" || '0' <= name[0] && name[0] <= '9' {
		name = "_" + name
	}
	name = name[:min(len(name), maxLen)]
	if !pytext.IsName(name) {
		name += "_"
	}
	return name
}

// A Set holds the names that are taken.
type Set map[string]bool

// ForTools returns the names that a tool must leave alone: the sandbox's own,
// and the built-ins without which ordinary code breaks.
func ForTools() Set {
	s := Set{}
	for name := range strings.FieldsSeq("final_answer ToolError Exception __builtins__ __name__ " +
		"bool bytes dict dir enumerate float help int isinstance len list open print range repr set str tuple type") {
		s[name] = true
	}
	return s
}

// Take returns a distinct Python name for each of names, and adds them to s.
// A name that is valid and free stays as it is.
func (s Set) Take(names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		if name == valid(name) && !s[name] {
			out[i], s[name] = name, true
		}
	}
	tried := map[string]int{} // so that many names with one stem take linear time
	for i, name := range names {
		if out[i] != "" {
			continue
		}
		stem := valid(name)
		for out[i] = stem; s[out[i]]; {
			out[i] = stem + "_"
			tried[stem]++
			if tried[stem] > 1 {
				out[i] += strconv.Itoa(tried[stem])
			}
		}
		s[out[i]] = true
	}
	return out
}
