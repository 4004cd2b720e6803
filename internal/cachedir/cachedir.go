// Package cachedir names the folder in which downloads and indexes are kept.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Path returns the folder name below $AGENTSMITH_CACHE, or by default below
// agentsmith in the user's cache directory. It does not create it.
func Path(name string) (string, error) {
	if dir := os.Getenv("AGENTSMITH_CACHE"); dir != "" {
		return filepath.Join(dir, name), nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (set AGENTSMITH_CACHE): %w", err)
	}
	return filepath.Join(dir, "agentsmith", name), nil
}

// Dated returns a path in the folder name that is called after this moment.
func Dated(name string) (string, error) {
	return Path(filepath.Join(name, time.Now().Format("2006-01-02T15-04-05.000000")))
}
