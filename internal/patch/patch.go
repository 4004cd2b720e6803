// Package patch reads unified diffs.
//
// Models write patches with wrong counts, missing headers and prose in between,
// and patch(1) applies many of them. So the names of files are found line by
// line, whatever stands around them. Only [File.Hunks], which go-gitdiff
// parses, needs a patch that is well formed.
package patch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// A File is a "---" line and the "+++" line after it.
type File struct {
	// Old and New are the two names, with their prefixes such as "a/". The name
	// /dev/null is empty.
	Old, New string
	rest     string // all of the patch that follows
}

// Files returns the files of a patch, in order. One that is only renamed, or
// whose change is binary, has no such lines; [Paths] finds those too.
func Files(text string) []File {
	rest := strings.ReplaceAll(text, "\r\n", "\n")
	var files []File
	var previous string
	for line := range strings.Lines(rest) {
		rest = rest[len(line):]
		if strings.HasPrefix(previous, "--- ") && strings.HasPrefix(line, "+++ ") {
			files = append(files, File{Old: headerName(previous), New: headerName(line), rest: rest})
		}
		previous = line
	}
	return files
}

// Path returns the file's new path in the repository, or its old one if it is deleted.
func (f File) Path() string {
	return cmp.Or(strings.TrimPrefix(f.New, "b/"), strings.TrimPrefix(f.Old, "a/"))
}

// hasHunks tells a real header from a removed line that starts with "-- " and
// an added one that starts with "++ ".
func (f File) hasHunks() bool { return strings.HasPrefix(f.rest, "@@ -") }

// Hunks parses the file's hunks. It fails if their lines do not match their counts.
func (f File) Hunks() ([]*gitdiff.TextFragment, error) {
	if !f.hasHunks() {
		return nil, nil
	}
	hunks, _, _ := strings.Cut(f.rest, "\ndiff ")
	// The empty lines stand in for blank lines of context, which a patch loses
	// when its end is trimmed. The parser skips any that it does not need.
	files, _, err := gitdiff.Parse(strings.NewReader("--- a\n+++ b\n" + hunks + "\n\n\n\n"))
	if len(files) == 0 {
		return nil, err
	}
	return files[0].TextFragments, nil // an error is then a later file's
}

// Paths returns every path that a patch adds, changes, renames or deletes,
// sorted. Like patch -p1, it drops the first element of each name.
func Paths(text string) []string {
	var names, paths []string
	for line := range strings.Lines(text) {
		if before, after, ok := GitNames(line); ok {
			names = append(names, before, after)
		}
	}
	for _, f := range Files(text) {
		if f.hasHunks() {
			names = append(names, f.Old, f.New)
		}
	}
	for _, name := range names {
		if _, path, _ := strings.Cut(name, "/"); path != "" && name != "/dev/null" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// GitNames returns the two names of a "diff --git" line, with their prefixes.
func GitNames(line string) (before, after string, ok bool) {
	names, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "diff --git ")
	if !ok {
		return "", "", false
	}
	// Git does not quote a space, and a name may even hold " b/". Unless the file
	// is renamed, though, the two halves differ only in their prefixes.
	at := len(names) / 2
	if at <= 2 || names[at] != ' ' || names[2:at] != names[min(at+3, len(names)):] {
		at = max(strings.LastIndex(names, " b/"), strings.LastIndex(names, ` "b/`))
	}
	if at < 0 {
		return "", "", false
	}
	return unquote(names[:at]), unquote(names[at+1:]), true
}

// headerName returns the name in a "---" or "+++" line, without the time that
// diff puts after a tab.
func headerName(line string) string {
	name, _, _ := strings.Cut(strings.TrimRight(line[len("--- "):], "\r\n"), "\t")
	if name == "/dev/null" {
		return ""
	}
	return unquote(name)
}

// unquote undoes git's quoting of unusual names, which is C's and so nearly Go's.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return strings.Trim(name, `"`)
}
