// Package gitfs reads a commit of a local clone as an [fs.FS], without a
// checkout. It runs only git's plumbing, which starts no hooks or filters.
package gitfs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// maxBlob is how much of a file can be read.
const maxBlob = 4 << 20

// A Tree is the regular files of one commit. Each of its directory entries has
// a ContentID method that returns the blob's id. It is safe for concurrent use.
type Tree struct {
	entries map[string]*entry

	mu      sync.Mutex
	cmd     *exec.Cmd
	ask     io.WriteCloser
	answers *bufio.Reader
}

// Open reads the listing of commit in the clone at dir, which may be bare. The
// tree can be read until it is closed or ctx ends.
func Open(ctx context.Context, dir, commit string) (*Tree, error) {
	git := hostgit.InClone(dir)
	listing, err := git.List(ctx, "", "ls-tree", "-r", "-t", "-z", "--full-tree", "--end-of-options", commit)
	if err != nil {
		return nil, fmt.Errorf("reading commit %s in %s, which may be another repository's clone or lack a fetch: %w", commit, dir, err)
	}
	// One process serves all files: starting git for each would cost more than reading it.
	cmd := git.Command(ctx, "cat-file", "--batch")
	ask, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Tree{entries: index(listing), cmd: cmd, ask: ask, answers: bufio.NewReaderSize(answers, 64<<10)}, nil
}

// modes translates git's modes for a directory and a file, which ls-tree prints
// in these forms whatever a tree holds.
var modes = map[string]fs.FileMode{"040000": fs.ModeDir | 0o555, "100644": 0o444, "100755": 0o444}

// index reads records of the form "MODE TYPE ID\tPATH". It leaves out links,
// submodules, and the names such as ".." that a crafted tree can hold.
func index(listing []string) map[string]*entry {
	entries := map[string]*entry{".": {name: ".", mode: modes["040000"]}}
	for _, record := range listing {
		about, name, _ := strings.Cut(record, "\t")
		e := &entry{name: path.Base(name), mode: modes[about[:6]], id: about[strings.LastIndexByte(about, ' ')+1:]}
		if parent := entries[path.Dir(name)]; parent != nil && e.mode != 0 && fs.ValidPath(name) && name != "." {
			entries[name] = e
			parent.children = append(parent.children, e)
		}
	}
	for _, e := range entries { // git sorts a directory as if its name ended in a slash
		slices.SortFunc(e.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	return entries
}

// Close ends the git process that serves the files.
func (t *Tree) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ask.Close()
	return t.cmd.Wait()
}

// ReadDir lists a directory.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if e := t.entries[name]; e != nil && e.IsDir() {
		return slices.Clone(e.children), nil
	}
	return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrNotExist}
}

// Open returns the first 4 MiB of a file. A directory reads as empty.
func (t *Tree) Open(name string) (fs.File, error) {
	e := t.entries[name]
	if e == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	data, err := t.blob(e)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file{e, bytes.NewReader(data)}, nil
}

// blob asks cat-file for an entry, which answers "ID blob SIZE", the content and a newline.
func (t *Tree) blob(e *entry) ([]byte, error) {
	if e.IsDir() {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := fmt.Fprintln(t.ask, e.id); err != nil {
		return nil, err
	}
	header, err := t.answers.ReadString('\n')
	if err != nil {
		return nil, err
	}
	size, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, e.id+" blob ")))
	if err != nil {
		return nil, fmt.Errorf("git says %q: %w", strings.TrimSpace(header), fs.ErrNotExist)
	}
	data := make([]byte, min(size, maxBlob))
	if _, err := io.ReadFull(t.answers, data); err != nil {
		return nil, err
	}
	_, err = t.answers.Discard(size - len(data) + 1)
	return data, err
}

// An entry is both a [fs.DirEntry] and a [fs.FileInfo]. It knows no size, which
// would cost a look at every blob.
type entry struct {
	name, id string
	mode     fs.FileMode
	children []fs.DirEntry
}

func (e *entry) ContentID() string          { return e.id }
func (e *entry) Name() string               { return e.name }
func (e *entry) IsDir() bool                { return e.mode.IsDir() }
func (e *entry) Type() fs.FileMode          { return e.mode.Type() }
func (e *entry) Mode() fs.FileMode          { return e.mode }
func (e *entry) Info() (fs.FileInfo, error) { return e, nil }
func (e *entry) Size() int64                { return 0 }
func (e *entry) ModTime() time.Time         { return time.Time{} }
func (e *entry) Sys() any                   { return nil }

// A file is an entry that is open.
type file struct {
	*entry
	io.Reader
}

func (f file) Stat() (fs.FileInfo, error) { return f.entry, nil }
func (f file) Close() error               { return nil }

// FindClone returns the clone of repo, which is owner/name, in the directory
// repos. That may also be the clone itself.
func FindClone(repos, repo string) (string, error) {
	if repos == "" {
		return "", errors.New("no directory of clones is given (--repos)")
	}
	repos, err := filepath.Abs(repos)
	if err != nil {
		return "", err
	}
	names := []string{strings.ReplaceAll(repo, "/", "__"), repo, filepath.Base(repo)}
	for _, name := range append(names, ".") {
		for _, dir := range []string{filepath.Join(repos, name), filepath.Join(repos, name+".git")} {
			if hostgit.IsClone(dir) {
				return dir, nil
			}
		}
	}
	if !strings.Contains(repo, "/") { // it was mined from a clone with no forge
		return "", fmt.Errorf("%s holds no git clone named %s", repos, repo)
	}
	return "", fmt.Errorf("%s holds no git clone named %s; make one with: git clone --bare https://github.com/%s %s",
		repos, strings.Join(names, " or "), repo, filepath.Join(repos, names[0]))
}
