package durable

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/agentsmith/agentsmith/internal/shell"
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

// Fork implements [sandbox.Forker]. The fork is no part of the conversation.
func (w workspace) Fork(ctx context.Context) (sandbox.Sandbox, error) {
	return sandbox.Fork(ctx, w.Sandbox)
}

// RewindFiles makes the workspace what it was before the suspended run.
func (w workspace) RewindFiles(ctx context.Context) error {
	w.of.mu.Lock()
	defer w.of.mu.Unlock()
	if err := w.shell(ctx, "chmod -R u+rwX . ; rm -rf ./* ./.[!.]* ./..?*", nil); err != nil {
		return err
	}
	return w.of.copyIn(ctx, w.of.state.before())
}

// RestoreFiles gives the workspace the files that it had when the run was suspended. The
// code may hold some of them open, or be in a folder, so those are not replaced or removed.
func (w workspace) RestoreFiles(ctx context.Context) error {
	w.of.mu.Lock()
	defer w.of.mu.Unlock()
	defer w.of.removeOldFiles()
	scratch := filepath.Join(w.of.dir, newFolder())
	if err := sandbox.CopyOut(ctx, w, ".", scratch, maxFiles); err != nil {
		return err
	}
	saved, err := os.OpenRoot(filepath.Join(w.of.dir, w.of.state.Files))
	if err != nil {
		return err
	}
	defer saved.Close()
	now, rest := os.DirFS(scratch), without{saved.FS().(fs.ReadLinkFS), map[string]bool{}}
	var surplus bytes.Buffer
	err = fs.WalkDir(now, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		is, err := entry.Info()
		if was, _ := saved.Lstat(name); err != nil || was == nil || was.Mode() != is.Mode() || !is.Mode().IsRegular() {
			surplus.WriteString(name + "\x00")
			return err
		}
		want, err := saved.ReadFile(name)
		have, _ := fs.ReadFile(now, name)
		// What cannot be written in place is left to be replaced.
		rest.names[name] = bytes.Equal(have, want) || err == nil && sandbox.WriteFile(ctx, w, name, want) == nil
		return err
	})
	if err == nil {
		err = w.shell(ctx, "xargs -0 rm -f --", &surplus)
	}
	if err != nil {
		return err
	}
	return sandbox.CopyIn(ctx, w, ".", rest)
}

func (w workspace) shell(ctx context.Context, script string, stdin io.Reader) error {
	result, err := w.Run(ctx, sandbox.Command{Args: shell.Args(script), Stdin: stdin})
	if err == nil && result.Status != sandbox.OK {
		err = fmt.Errorf("putting the workspace's files back: %s", cmp.Or(result.Stderr, result.Error))
	}
	return err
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
