package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/textfile"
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
	data, _ := textfile.Marshal(map[string]Files{"files": f}) // strings always encode
	return string(data)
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

// pathFault words why name is no safe path on some system, or returns "".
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

// Load returns the project in a folder, such as an [os.DirFS]. It passes over
// links, hidden files, caches and virtual environments, and refuses binary files.
// Data in UTF-8 is kept byte for byte, since a test may be about its line ends.
// Python, and text in UTF-16, becomes UTF-8 with LF line ends. Other encodings are
// refused.
func Load(folder fs.FS) (Files, error) {
	files := Files{}
	err := walk(folder, func(name string) error {
		if len(files) == maxFiles {
			return fmt.Errorf("the project has more than %d files", maxFiles)
		}
		raw, text, err := readText(folder, name, maxFileBytes)
		if path.Ext(name) != ".py" && utf8.ValidString(raw) && !strings.Contains(raw, "\x00") {
			text = raw
		}
		files[name] = text
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, files.Validate()
}

// walk visits the ordinary files of folder that a person would call its own.
func walk(folder fs.FS, visit func(name string) error) error {
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		base := entry.Name()
		foreign := strings.HasPrefix(base, ".") || base == "__pycache__" || base == "node_modules" || base == "__MACOSX" || base == "Thumbs.db"
		if entry.IsDir() {
			if _, err := fs.Stat(folder, path.Join(name, "pyvenv.cfg")); foreign || err == nil {
				return fs.SkipDir
			}
		}
		if foreign || !entry.Type().IsRegular() {
			return nil
		}
		return visit(name)
	})
}

var errBinary = errors.New("it is not text")

// readText returns a file as it is saved, and as plain UTF-8.
func readText(folder fs.FS, name string, limit int64) (raw, text string, err error) {
	file, err := folder.Open(name)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	data, err := textfile.ReadAll(file, name, limit)
	if err != nil {
		return "", "", err
	}
	plain, err := textfile.Decode(name, data)
	// A PNG or a PDF is no text in any encoding, and gets no advice on encodings.
	if bytes.IndexByte(plain, 0) >= 0 || err != nil && bytes.IndexByte(data, 0) >= 0 {
		return "", "", fmt.Errorf("%s: %w", name, errBinary)
	}
	return string(data), string(plain), err
}

// CheckEmpty returns an error unless dir is missing or empty, as [Files.Write]
// needs it to be.
func CheckEmpty(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && dir != "":
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return &fs.PathError{Op: "write a project to", Path: dir, Err: fs.ErrExist}
	}
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: a %w there (%s)", dir, fs.ErrExist, entries[0].Name())
	}
	return err
}

// Write puts f into dir, which it makes if need be. It overwrites nothing: if
// dir holds anything, the error matches [fs.ErrExist].
func (f Files) Write(dir string) error {
	if err := errors.Join(f.Validate(), CheckEmpty(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range f.Paths() {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.WriteString(f[name])
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
