package durable

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/agentsmith/agentsmith/sandbox"
)

// maxFiles bounds the copy of a workspace, as the default limit on a sandbox's disk does.
const maxFiles = 1 << 30

var isFolder = regexp.MustCompile(`^files-[A-Z2-7]{26}$`).MatchString

func newFolder() string { return "files-" + rand.Text() }

// WriteFile writes a file into the workspace, and into the copy that is kept of it.
func (c *Conversation) WriteFile(ctx context.Context, name string, data []byte) error {
	if c.box == nil {
		return errors.New("durable: the conversation has no sandbox")
	}
	if !filepath.IsLocal(name) {
		return &fs.PathError{Op: "write", Path: name, Err: errors.New("the name leads outside the workspace")}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := sandbox.WriteFile(ctx, c.box, name, data); err != nil {
		return err
	}
	for _, folder := range slices.Compact([]string{c.state.Files, c.state.before()}) {
		if err := writeWithin(filepath.Join(c.dir, folder), name, data); err != nil {
			return err
		}
	}
	return nil
}

func writeWithin(dir, name string, data []byte) error {
	root, err := os.OpenRoot(dir) // code may have left links in it
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return root.WriteFile(name, data, 0o644)
}

func (c *Conversation) copyIn(ctx context.Context, folder string) error {
	root, err := os.OpenRoot(filepath.Join(c.dir, folder))
	if err != nil {
		return err
	}
	defer root.Close()
	if entries, err := fs.ReadDir(root.FS(), "."); len(entries) == 0 {
		return err
	}
	return sandbox.CopyIn(ctx, c.box, ".", root.FS())
}

// saveWithFiles saves next with a new copy of the workspace, or with the old one if no
// new one can be made.
func (c *Conversation) saveWithFiles(ctx context.Context, next state) error {
	defer c.removeOldFiles()
	folder := newFolder()
	if err := sandbox.CopyOut(ctx, c.box, ".", filepath.Join(c.dir, folder), maxFiles); err != nil {
		return errors.Join(fmt.Errorf("its files were not saved: %w", err), c.save(next))
	}
	next.Files = folder
	return c.save(next)
}

// removeOldFiles removes the copies that the state does not name, those of a crash too.
func (c *Conversation) removeOldFiles() {
	entries, _ := os.ReadDir(c.dir) // what stays does no harm, and is tried again
	for _, entry := range entries {
		if isFolder(entry.Name()) && entry.Name() != c.state.Files && entry.Name() != c.state.Before {
			_ = os.RemoveAll(filepath.Join(c.dir, entry.Name()))
		}
	}
}
