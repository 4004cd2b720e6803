package durable

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/agentsmith/agentsmith/sandbox"
)

// A workspace is the conversation's sandbox, with the methods by which a Runner puts its
// files back around a replay.
type workspace struct {
	sandbox.Sandbox
	of *Conversation
}

// Reserve implements [sandbox.Reserver], if the sandbox does.
func (w workspace) Reserve() (release func(), err error) {
	if reserver, ok := w.Sandbox.(sandbox.Reserver); ok {
		return reserver.Reserve()
	}
	return func() {}, nil
}

// RewindFiles makes the workspace what it was before the suspended run.
func (w workspace) RewindFiles(ctx context.Context) error {
	w.of.mu.Lock()
	defer w.of.mu.Unlock()
	const script = `PATH=$PATH:/usr/bin:/bin; chmod -R u+rwX . ; rm -rf ./* ./.[!.]* ./..?*`
	result, err := w.Run(ctx, sandbox.Command{Args: []string{"/bin/sh", "-c", script}})
	if err == nil && result.Status != sandbox.OK {
		err = fmt.Errorf("emptying the workspace: %s", cmp.Or(result.Stderr, result.Error))
	}
	if err != nil {
		return err
	}
	return w.of.copyIn(ctx, w.of.state.before())
}

// RestoreFiles brings back the files that the run had when it was suspended. Its code may
// hold some of them open, so those that are there are written in place, and none is removed.
func (w workspace) RestoreFiles(ctx context.Context) error {
	w.of.mu.Lock()
	defer w.of.mu.Unlock()
	defer w.of.removeOldFiles()
	scratch := filepath.Join(w.of.dir, newFolder())
	if err := sandbox.CopyOut(ctx, w, ".", scratch, maxFiles); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Join(w.of.dir, w.of.state.Files))
	if err != nil {
		return err
	}
	defer root.Close()
	now, rest := os.DirFS(scratch), without{root.FS().(fs.ReadLinkFS), map[string]bool{}}
	err = fs.WalkDir(now, ".", func(name string, entry fs.DirEntry, err error) error {
		if info, _ := root.Lstat(name); err != nil || !entry.Type().IsRegular() || info == nil || !info.Mode().IsRegular() {
			return err
		}
		rest.names[name] = true
		want, err := root.ReadFile(name)
		if have, _ := fs.ReadFile(now, name); err != nil || bytes.Equal(have, want) {
			return err
		}
		return sandbox.WriteFile(ctx, w, name, want)
	})
	if err != nil {
		return err
	}
	return sandbox.CopyIn(ctx, w, ".", rest)
}

// without is a tree whose folders do not list some names.
type without struct {
	fs.ReadLinkFS
	names map[string]bool
}

func (w without) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.ReadLinkFS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return w.names[path.Join(dir, e.Name())] }), err
}
