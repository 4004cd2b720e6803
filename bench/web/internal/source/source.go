// Package source reads the code that the workspace shows: a repository's or a project's.
//
// A [Tree] holds only what its listings name. For a repository that leaves out .git, what
// git ignores and the files that hold secrets. No link is followed, not even inside it.
package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/secretfile"
)

// maxFile is the size of the largest file that is shown or searched.
const maxFile = 1 << 20

// These say why a file has no text to show.
var (
	ErrBinary = errors.New("this is a binary file")
	ErrLarge  = errors.New("this file has more than 1 MiB")
)

// A Tree is a folder of code.
type Tree struct {
	// FS lists what may be shown. It opens more, so a name from a user goes through [Tree.Entry].
	FS   fs.FS
	root *os.Root // nil unless it is on the host
}

// Open returns the tree of a folder on the host, as it is now. The caller closes it.
func Open(ctx context.Context, dir string) (Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Tree{}, err
	}
	unignored, err := hostgit.Unignored(ctx, dir, root.FS())
	if err != nil {
		root.Close()
		return Tree{}, err
	}
	return Tree{withoutSecrets{unignored, dir}, root}, nil
}

// Close releases the folder.
func (t Tree) Close() error {
	if t.root == nil {
		return nil
	}
	return t.root.Close()
}

type withoutSecrets struct {
	fs.FS
	dir string
}

func (w withoutSecrets) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		name := path.Join(dir, e.Name())
		return secretfile.Is(filepath.Join(w.dir, name), name, e)
	}), err
}

// Entry returns what the listings have at a path, or [fs.ErrNotExist].
func (t Tree) Entry(name string) (fs.DirEntry, error) {
	if name == "." {
		info, err := fs.Stat(t.FS, name)
		return fs.FileInfoToDirEntry(info), err
	}
	if !fs.ValidPath(name) {
		return nil, fs.ErrNotExist
	}
	parent, err := t.Entry(path.Dir(name))
	if err != nil {
		return nil, err
	}
	if !parent.IsDir() { // which a link to a folder is not
		return nil, fs.ErrNotExist
	}
	entries, err := fs.ReadDir(t.FS, path.Dir(name))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) })
	if i < 0 {
		return nil, fs.ErrNotExist
	}
	return entries[i], nil
}

// Target returns where a link of the tree points.
func (t Tree) Target(name string) (string, error) { return t.root.Readlink(name) }

// Text returns a regular file of the tree. Bytes that are not Unicode are replaced.
func (t Tree) Text(name string) (string, error) {
	f, err := t.FS.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", ErrLarge
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	text := string(data)
	if strings.Contains(text, "\x00") {
		return "", ErrBinary
	}
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n"), err
	}
	// Among line feeds, a lone CR ends no line for git or the index, whose numbers these
	// must match. But it does for Python, so it has to show.
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "␍"), err
}
