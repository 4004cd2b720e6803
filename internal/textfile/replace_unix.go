//go:build unix

package textfile

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

func replaceFile(path string, write func(io.Writer) error) error {
	f, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer f.Cleanup() //nolint:errcheck // at worst a temporary file stays
	if err := write(f); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}
