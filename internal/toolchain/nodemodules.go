package toolchain

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// LinkModules gives a directory of a copy that has no node_modules the packages which
// the original has there. They are links, in a directory of the copy's own where
// tools can keep their caches. It returns the path that the sandbox must be able
// to read, or "" if there was nothing to link.
func LinkModules(root, copyDir, dir string) (read string, err error) {
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	name := path.Join(dir, "node_modules")
	modules := filepath.Join(root, name)
	// A link of the repository's must not choose what the sandbox reads.
	if resolved, _ := filepath.EvalSymlinks(modules); resolved != modules || hostfs.Exists(copyDir, name) {
		return "", nil
	}
	dest, err := os.OpenRoot(copyDir)
	if err != nil {
		return "", err
	}
	defer dest.Close()
	return modules, linkEntries(root, dest, name)
}

// linkEntries fills the directory name of dest with links to the original's entries.
func linkEntries(root string, dest *os.Root, name string) error {
	entries, err := os.ReadDir(filepath.Join(root, name))
	if err == nil {
		err = dest.Mkdir(name, 0o777)
	}
	for _, entry := range entries {
		child := path.Join(name, entry.Name())
		target, linkErr := os.Readlink(filepath.Join(root, child))
		switch base := entry.Name(); {
		case err != nil:
			return err
		case base == ".cache" || strings.HasPrefix(base, ".vite"): // they hold the original's code
		case linkErr == nil: // being relative, one to a workspace's package now leads into the copy
			err = dest.Symlink(target, child)
		case entry.IsDir() && (base == ".bin" || strings.HasPrefix(base, "@")):
			err = linkEntries(root, dest, child)
		default:
			err = dest.Symlink(filepath.Join(root, child), child)
		}
	}
	return err
}
