package locbench

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/internal/patch"
	"github.com/agentsmith/agentsmith/internal/records"
)

// withGold gives tasks the gold of a file, and drops those that get none.
func withGold(ctx context.Context, tasks []*task, source string) ([]*task, error) {
	rows, err := records.Load(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	gold, recorded := map[string]*ranking{}, map[string]*ranking{}
	for _, row := range rows {
		id, scored := row.ID("instance_id"), true
		row.Require("gold_files")
		row.Decode("scored", &scored, "true or false")
		if scored {
			gold[id] = &ranking{Files: row.Strings("gold_files"), Functions: row.Strings("gold_entities")}
		}
		if row.Has("found_files") {
			recorded[id] = &ranking{Files: row.Strings("found_files"), Functions: row.Strings("found_entities")}
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
	}
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return gold[t.ID] == nil })
	for _, t := range tasks {
		t.Gold, t.Recorded = gold[t.ID], recorded[t.ID]
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s scores none of the tasks", source)
	}
	return tasks, nil
}

// goldOf returns the existing files that a unified diff changes, and the
// existing functions and methods in them.
func goldOf(diff string, symbolsOf func(path string) []locate.Symbol) (gold ranking, err error) {
	for _, file := range patch.Files(diff) {
		path := strings.TrimPrefix(file.Old, "a/")
		hunks, err := file.Hunks()
		if err != nil {
			return gold, fmt.Errorf("locbench: the task's patch of %s cannot be read: %w", file.Path(), err)
		}
		if path == "" || len(hunks) == 0 {
			continue
		}
		gold.Files = slices.Compact(append(gold.Files, path))
		symbols := symbolsOf(path)
		for _, c := range changesIn(hunks) {
			// Of functions that lie in each other, the innermost comes last, and it is the one changed.
			s, _, ok := lo.FindLastIndexOf(symbols, c.touches)
			name := s.Path + ":" + s.Name
			if ok && !slices.Contains(gold.Functions, name) {
				gold.Functions = append(gold.Functions, name)
			}
		}
	}
	return gold, nil
}

// A change is a line removed from a file, or text inserted after a line.
type change struct {
	line int // in the old file
	// inserted is the first inserted line that is not blank, and previous the
	// last such line of the old file before it.
	inserted, previous string
	// decorates reports that the last line inserted is a decorator.
	decorates bool
}

// touches reports whether c changes the function s. An insertion at its edge
// does so only if it is a decorator or more of its body.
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
		return strings.HasSuffix(s.Path, ".py") && (indent(c.inserted) >= body || !opens && indent(c.inserted) >= max(indent(c.previous), 1))
	}
	return s.StartLine <= c.line && c.line < s.EndLine
}

func indent(line string) int {
	return len(strings.ReplaceAll(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t", "    "))
}

// changesIn returns a change for each removed line and for each insertion that
// replaces nothing. Blank lines change no function.
func changesIn(hunks []*gitdiff.TextFragment) (changes []change) {
	for _, hunk := range hunks {
		line := int(hunk.OldPosition) // the last line read of the old file
		if hunk.OldLines > 0 {
			line-- // an empty range names the line before it already
		}
		var previous string
		var recorded bool // this run of changed lines is among the changes
		for _, l := range hunk.Lines {
			text := strings.TrimSpace(l.Line)
			if l.Old() {
				line++
			}
			switch {
			case l.Op == gitdiff.OpContext && text != "":
				recorded, previous = false, l.Line
			case l.Op == gitdiff.OpContext:
				recorded = false
			case l.Op == gitdiff.OpDelete && text != "":
				recorded, changes = true, append(changes, change{line: line})
			case !recorded && text != "":
				recorded, changes = true, append(changes, change{line: line, inserted: l.Line, previous: previous})
			}
			if recorded && l.Op == gitdiff.OpAdd {
				changes[len(changes)-1].decorates = strings.HasPrefix(text, "@") || strings.HasPrefix(text, "#[")
			}
		}
	}
	return changes
}
