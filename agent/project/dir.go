package project

import (
	"context"
	"os"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// LoadLibrary is [NewLibrary] for a directory of the host. It leaves out what git
// ignores, since such files hold secrets and passages go to a model.
func LoadLibrary(ctx context.Context, dir string, o LibraryOptions) (*Library, error) {
	files, err := hostgit.Unignored(ctx, dir, os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	return NewLibrary(ctx, files, o)
}
