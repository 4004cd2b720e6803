// Package hostfs holds what several packages ask of the host's directories, and
// packages os and path/filepath lack.
package hostfs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether there is a file at the joined path, following links.
func Exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

// Within reports whether path is dir or lies in it. It looks only at their names.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Resolve returns path as an absolute one without links, as far as it exists.
func Resolve(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a working directory
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Head returns the first bytes of a file, or none if it cannot be read.
func Head(file string, limit int64) []byte {
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return data
}

// RemoveAll is [os.RemoveAll] for a directory in which code has run, and may have
// left parts read-only. Nothing may run there any more, or it could put a link in
// the place of a directory whose mode is about to be changed.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(file, 0o700) // RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// ExistingParent returns path, or else the nearest directory above it that exists.
// That is where one must be able to write in order to make path.
func ExistingParent(path string) string {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return path
	}
	return ExistingParent(filepath.Dir(path))
}
