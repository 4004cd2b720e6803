package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data, as [Replace] does.
func Write(path string, data []byte) error {
	return Replace(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Replace gives the file at path what write writes, making its directory if
// need be. If anything fails the old file stays as it was. A device or a pipe,
// such as /dev/stdout, is written to directly.
func Replace(path string, write func(io.Writer) error) error {
	if err := replace(path, write); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func replace(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return replaceFile(path, write)
}

// Append adds data to the file at path, which it makes if need be. That is one
// write, so processes can share a file. If the disk takes only a part, that part
// is taken back.
func Append(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	n, err := file.Write(data)
	if err != nil && n > 0 {
		if info, statErr := file.Stat(); statErr == nil {
			err = errors.Join(err, os.Truncate(path, info.Size()-int64(n)))
		}
	}
	return errors.Join(err, file.Close())
}
