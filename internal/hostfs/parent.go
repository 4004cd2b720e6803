package hostfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ExistingParent returns path, or else the nearest directory above it that exists.
// That is where one must be able to write in order to make path.
func ExistingParent(path string) string {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return path
	}
	return ExistingParent(filepath.Dir(path))
}
