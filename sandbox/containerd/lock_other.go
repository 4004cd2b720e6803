//go:build !linux

package containerd

import (
	"errors"
	"io/fs"
	"os"
)

func tryLock(*os.File) error { return errors.ErrUnsupported }

func isOurs(fs.FileInfo) bool { return false }
