package bench

import (
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/sandbox"
)

// checkHidden returns an error if a sandbox is given a folder that holds one of the private
// paths, which are resolved. It can be given a tree, but not a tree with holes.
func checkHidden(private []string, box sandbox.Info) error {
	for _, dir := range slices.Concat(box.Read, box.Write, box.SystemPaths) { // /usr/src/app is a usual place to work
		target := hostfs.Resolve(dir) // a sandbox has it under the name that it was given
		for _, path := range private {
			if hostfs.Within(target, path) {
				return fmt.Errorf("the agent could read the answers in %s, since its sandbox is given %s: move them elsewhere", path, dir)
			}
		}
	}
	return nil
}
