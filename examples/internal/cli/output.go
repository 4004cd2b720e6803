package cli

import (
	"errors"
	"io"
	"os"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// WriteOutput replaces the file at path with data, or prints data if there is
// no path.
func WriteOutput(path string, data []byte) error {
	if path == "" || path == "-" {
		_, err := os.Stdout.Write(data)
		return err
	}
	return textfile.Write(path, data)
}

// CheckOutput reports, before any token is spent, that [WriteOutput] will not
// be able to write to path.
func CheckOutput(path string) error {
	if info, err := os.Stat(path); path == "" || path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	dryRun := errors.New("dry run")
	if err := textfile.Replace(path, func(io.Writer) error { return dryRun }); !errors.Is(err, dryRun) {
		return err
	}
	return nil
}
