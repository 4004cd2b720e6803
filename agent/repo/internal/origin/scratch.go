package origin

import (
	"context"
	"os"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// scratch returns a git with an index of its own, filled from a commit, and
// with workTree in place of the user's. An empty workTree is a new directory.
func (r *Repository) scratch(ctx context.Context, workTree string) (g hostgit.Git, remove func(), err error) {
	dir, err := os.MkdirTemp("", "index-")
	if err != nil {
		return g, nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	if workTree == "" {
		workTree = dir + "/tree"
		err = os.Mkdir(workTree, 0o700)
	}
	g = hostgit.Git{Dir: workTree, Env: []string{"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + workTree, "GIT_INDEX_FILE=" + dir + "/index"}}
	g.Settings = []string{"core.splitIndex=false", "core.sparseCheckout=false"}
	if err == nil {
		_, err = g.Run(ctx, "", "read-tree", r.head)
	}
	if err != nil {
		remove()
	}
	return g, remove, err
}
