package source

import (
	"context"
	"io/fs"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// These bound what a search returns.
const (
	maxFiles = 100
	maxLines = 8   // of each file
	margin   = 120 // bytes on each side of a match
)

// Found is the result of a search.
type Found struct {
	// Names are the files whose paths match, and Files those whose text does. Each list is
	// cut at a hundred, of AllNames and AllFiles.
	Names              []string
	Files              []Matches
	AllNames, AllFiles int
}

// Matches are the first lines of a file that match, and the number of the others.
type Matches struct {
	Name  string
	Lines []Match
	More  int
}

// A Match is a line in three parts, of which the outer ones may be shortened.
type Match struct {
	Number              int
	Before, Text, After string
}

// Search looks for a text in the paths and the lines of all files. Case counts only if the text has a capital.
func (t Tree) Search(ctx context.Context, text string) (found Found, err error) {
	q := newQuery(text)
	var names []string
	_ = fs.WalkDir(t.FS, ".", func(name string, d fs.DirEntry, err error) error { // a folder that cannot be read has no match
		if err == nil && d.Type().IsRegular() {
			names = append(names, name)
		}
		return ctx.Err()
	})
	matches := make([]Matches, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			content, _ := t.Text(name) // nor has such a file
			matches[i] = q.in(name, content)
			return nil
		})
	}
	_ = group.Wait()
	for i, name := range names {
		if q.isIn(name) {
			found.Names = append(found.Names, name)
		}
		if matches[i].Lines != nil {
			found.Files = append(found.Files, matches[i])
		}
	}
	found.AllNames, found.AllFiles = len(found.Names), len(found.Files)
	found.Names, found.Files = found.Names[:min(found.AllNames, maxFiles)], found.Files[:min(found.AllFiles, maxFiles)]
	return found, ctx.Err()
}

type query struct {
	text string
	fold bool
	// place finds where a match lies, which a lowered copy of a line does not tell. It is
	// far too slow to run on every file.
	place *regexp.Regexp
}

func newQuery(text string) query {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if text != strings.ToLower(text) {
		return query{text, false, regexp.MustCompile(regexp.QuoteMeta(text))}
	}
	return query{text, true, regexp.MustCompile("(?i)" + regexp.QuoteMeta(text))}
}

func (q query) isIn(text string) bool {
	if q.fold {
		text = strings.ToLower(text)
	}
	return strings.Contains(text, q.text)
}

func (q query) in(name, content string) Matches {
	m := Matches{Name: name}
	if !q.isIn(content) {
		return m
	}
	number := 0
	for line := range strings.SplitSeq(content, "\n") {
		number++
		if !q.isIn(line) {
			continue
		}
		if len(m.Lines) == maxLines {
			m.More++
		} else if at := q.place.FindStringIndex(line); at != nil {
			before := strings.TrimLeft(part(line, at[0]-margin, at[0]), " \t")
			m.Lines = append(m.Lines, Match{number, before, part(line, at[0], at[1]), part(line, at[1], at[1]+margin)})
		}
	}
	return m
}

// part returns a copy of the whole characters in line[from:to], so that a match keeps no file in memory.
func part(line string, from, to int) string {
	return strings.Clone(strings.ToValidUTF8(line[max(from, 0):min(to, len(line))], ""))
}
