package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// The limits of a project.
const (
	maxFiles     = 100
	maxPathBytes = 200
	maxFileBytes = 256 << 10
	maxBytes     = 2 << 20
)

// Files is a project: the text of each file, by its path with forward slashes.
type Files map[string]string

// JSON returns f in the form {"files": {path: content}}, which [Parse] reads.
func (f Files) JSON() string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(map[string]Files{"files": f}) // strings always encode
	return strings.TrimSpace(out.String())
}

// Paths returns the paths of f in order.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// Validate reports why f is not safe to write to a folder on every system. A
// project has 1 to 100 files of at most 256 KiB each and 2 MiB in all. Its paths
// are relative, stay inside the folder and out of .git, and differ in more than
// case.
func (f Files) Validate() error {
	if len(f) == 0 {
		return errors.New("the project has no files")
	}
	if len(f) > maxFiles {
		return fmt.Errorf("the project has %d files, and the limit is %d", len(f), maxFiles)
	}
	size, taken := 0, map[string]string{}
	for _, name := range f.Paths() {
		if fault := pathFault(name); fault != "" {
			return fmt.Errorf("the path %q %s", clip.Line(name, 80), fault)
		}
		if len(f[name]) > maxFileBytes {
			return fmt.Errorf("%s has %d bytes, and the limit is %d", name, len(f[name]), maxFileBytes)
		}
		if other, ok := taken[strings.ToLower(name)]; ok {
			return fmt.Errorf("the paths %s and %s differ only in case", other, name)
		}
		size, taken[strings.ToLower(name)] = size+len(f[name]), name
	}
	if size > maxBytes {
		return fmt.Errorf("the project has %d bytes, and the limit is %d", size, maxBytes)
	}
	for _, name := range f.Paths() {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if file, ok := taken[strings.ToLower(dir)]; ok {
				return fmt.Errorf("%s is both a file and the folder of %s", file, name)
			}
		}
	}
	return nil
}

// reserved matches the names of Windows's devices, and those of git's folder,
// whose hooks and settings would run on the host.
var reserved = regexp.MustCompile(`(?i)^(\.git|git~\d+|(con|prn|aux|nul|com\d|lpt\d) *(\..*)?)$`)

func pathFault(name string) string {
	parts := strings.Split(name, "/")
	switch {
	case len(name) > maxPathBytes:
		return fmt.Sprintf("is longer than %d bytes", maxPathBytes)
	case strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") || len(name) > 1 && name[1] == ':':
		return "is absolute"
	case slices.Contains(parts, ".."):
		return "leaves the project's folder"
	case !utf8.ValidString(name) || strings.ContainsAny(name, `\:*?"<>|`) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "has a character that a file name cannot have"
	case !fs.ValidPath(name) || slices.ContainsFunc(parts, func(p string) bool { return strings.TrimRight(p, ". ") != p }):
		return "is not a plain relative path"
	case slices.ContainsFunc(parts, reserved.MatchString):
		return "has a reserved name"
	}
	return ""
}
