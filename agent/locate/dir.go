package locate

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/sandbox"
)

// BuildDir is [Build] for a directory of the host, which no link leads out of. It
// leaves out what git ignores, since such files hold secrets and a model may be
// shown code.
func BuildDir(ctx context.Context, dir string, o Options) (*Index, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := hostgit.Unignored(ctx, dir, root.FS())
	if err != nil {
		return nil, err
	}
	return Build(ctx, files, o)
}

// Survey indexes the workspace of a sandbox and ranks it for an issue, with no model.
func Survey(ctx context.Context, workspace sandbox.Commander, issue string, o Options) (*Index, Result, error) {
	files, err := Snapshot(ctx, workspace)
	if err != nil {
		return nil, Result{}, err
	}
	index, err := Build(ctx, files, o)
	if err != nil {
		return nil, Result{}, err
	}
	found, err := Locator{}.Locate(ctx, index, issue)
	return index, found, err
}

// Load adds the files of the cache that [Cache.Save] has left at path. A file that
// is missing or empty adds nothing.
func (c *Cache) Load(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || len(data) == 0 {
		return err
	}
	return c.UnmarshalBinary(data)
}

// Save replaces the file at path with the cache, source text included.
func (c *Cache) Save(path string) error {
	data, err := c.MarshalBinary()
	if err != nil {
		return err
	}
	return textfile.Write(path, data)
}
