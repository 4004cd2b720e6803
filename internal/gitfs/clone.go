package gitfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// FindClone returns the clone of repo, which is owner/name, in the directory
// repos. That may also be the clone itself.
func FindClone(repos, repo string) (string, error) {
	if repos == "" {
		return "", errors.New("no directory of clones is given")
	}
	repos, err := filepath.Abs(repos)
	if err != nil {
		return "", err
	}
	names := []string{strings.ReplaceAll(repo, "/", "__"), repo, filepath.Base(repo)}
	for _, name := range append(names, ".") {
		for _, dir := range []string{filepath.Join(repos, name), filepath.Join(repos, name+".git")} {
			if has(dir, ".git") || has(dir, "HEAD") && has(dir, "objects") {
				return dir, nil
			}
		}
	}
	return "", fmt.Errorf("%s holds no git clone named %s; make one with: git clone --bare https://github.com/%s %s",
		repos, strings.Join(names, " or "), repo, filepath.Join(repos, names[0]))
}

func has(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
