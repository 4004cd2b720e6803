package bench

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/sandbox"
)

// privatePaths maps each private path, and each folder above one, to the first private path
// that it holds. A suite may have some for each task, so no job must go through them all.
type privatePaths map[string]string

func resolvePrivate(paths []string) privatePaths {
	private := privatePaths{}
	for _, path := range paths {
		path = hostfs.Resolve(path)
		for dir := path; private[dir] == ""; dir = filepath.Dir(dir) { // the root is its own parent
			private[dir] = path
		}
	}
	return private
}

// checkHidden returns an error if a sandbox is given a folder that holds one of the private
// paths. It can be given a tree, but not a tree with holes.
func checkHidden(private privatePaths, box sandbox.Info) error {
	for _, dir := range slices.Concat(box.Read, box.Write, box.SystemPaths) { // /usr/src/app is a usual place to work
		if path := private[hostfs.Resolve(dir)]; path != "" { // a sandbox has it under the name that it was given
			return fmt.Errorf("the agent could read the answers in %s, since its sandbox is given %s: move them elsewhere", path, dir)
		}
	}
	return nil
}
