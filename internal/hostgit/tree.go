package hostgit

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// lister returns a git for commands that only list. They run nothing that the
// settings name, so it does not matter who owns the repository.
func lister(dir string) Git {
	return Git{Dir: dir, Env: []string{"GIT_NO_LAZY_FETCH=1"}, Settings: []string{"safe.directory=*"}}
}

// topOf returns the nearest directory at or above dir that has a .git, or "".
func topOf(dir string) string {
	for dir = hostfs.Resolve(dir); !hasGit(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// hasGit accepts a .git file, as of a linked work tree, but not an empty .git directory.
func hasGit(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (!info.IsDir() || hostfs.Exists(dir, ".git", "HEAD"))
}

// IsBare reports whether dir is a bare clone, by the files that git itself looks for.
func IsBare(dir string) bool {
	return hostfs.Exists(dir, "HEAD") && hostfs.Exists(dir, "objects") && hostfs.Exists(dir, "refs")
}

// IsClone reports whether dir is the top of a clone, bare or not.
func IsClone(dir string) bool { return hostfs.Exists(dir, ".git") || IsBare(dir) }

// Tracks reports whether git tracks the file of that name in dir.
func Tracks(ctx context.Context, dir, name string) (bool, error) {
	if topOf(dir) == "" {
		return false, nil
	}
	found, err := lister(dir).List(ctx, "", "ls-files", "-z", "--", ":(icase,literal)"+name)
	return len(found) > 0, err
}

// A Tree tells which of a directory's files git ignores. Its paths are from that
// directory, with slashes.
type Tree struct {
	// Tracked includes the files of submodules and of nested repositories.
	Tracked []string
	// Submodules are those of the directory's own repository.
	Submodules []string

	dir   string
	alone bool              // no repository's rules apply, only the .gitignore files in dir
	blobs map[string]string // the ids in the index
	shown map[string]bool   // what is not ignored, and the directories above it
}

// ReadTree lists dir, which may be any part of a work tree, or lie in none.
func ReadTree(ctx context.Context, dir string) (*Tree, error) {
	t := &Tree{dir: dir, alone: topOf(dir) == "", blobs: map[string]string{}, shown: map[string]bool{}}
	err := t.read(ctx, "", t.alone)
	if err != nil || len(t.shown) > 0 || t.alone || hasGit(dir) {
		return t, err
	}
	// A repository above that ignores dir itself says nothing about what is in it.
	if _, err := lister(dir).Run(ctx, "", "check-ignore", "--quiet", "."); err != nil {
		return t, ctx.Err()
	}
	t.alone = true
	return t, t.read(ctx, "", true)
}

// read lists the repository at prefix, and those inside it, which git does not enter.
func (t *Tree) read(ctx context.Context, prefix string, alone bool) error {
	records, err := list(ctx, filepath.Join(t.dir, prefix), alone, "", "ls-files", "-zt", "--stage", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, record := range records {
		// A record is "? PATH", or for a tracked file "H MODE ID STAGE\tPATH".
		name, nested := strings.CutSuffix(record[2:], "/")
		if record[0] != '?' {
			var about string
			about, name, _ = strings.Cut(name, "\t")
			nested = strings.HasPrefix(about, "160000 ")
			t.Tracked = append(t.Tracked, prefix+name)
			t.blobs[prefix+name] = strings.Fields(about)[1]
			if nested && prefix == "" {
				t.Submodules = append(t.Submodules, name)
			}
		}
		for shown := path.Clean(prefix + name); shown != "." && !t.shown[key(shown)]; shown = path.Dir(shown) {
			t.shown[key(shown)] = true
		}
		if !nested || name == "." {
			continue
		}
		dir := filepath.Join(t.dir, prefix, name)
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			if err := t.read(ctx, prefix+name+"/", !hasGit(dir)); err != nil {
				return err
			}
		}
	}
	return nil
}

// list runs a command in dir's repository or, if dir is alone, in an empty one.
func list(ctx context.Context, dir string, alone bool, stdin string, args ...string) ([]string, error) {
	g := lister(dir)
	if alone {
		empty, err := os.MkdirTemp("", "git-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(empty)
		if _, err := (Git{Dir: empty}).Run(ctx, "", "init", "--quiet", "--template="); err != nil {
			return nil, err
		}
		empty, _ = filepath.Abs(empty)
		g.Env = append(g.Env, "GIT_DIR="+filepath.Join(empty, ".git"), "GIT_WORK_TREE=.")
	}
	return g.List(ctx, stdin, args...)
}

// key spells a name so that git's form of it equals the file system's.
func key(name string) string {
	if runtime.GOOS == "linux" {
		return name
	}
	return strings.ToLower(norm.NFC.String(name))
}

// Ignores reports whether a file that was there at [ReadTree] is ignored, or a
// directory held nothing else. What git has not listed counts as ignored, so that
// a gap in the list can leak nothing.
func (t *Tree) Ignores(name string) bool { return !t.shown[key(name)] }

// Tracks reports whether a file is among the Tracked.
func (t *Tree) Tracks(name string) bool { return t.blobs[name] != "" }

// Holds reports whether git has the given content, of size bytes, for a file. It
// says no for one that git stores in another form, and in a SHA-256 repository.
func (t *Tree) Holds(name string, content io.Reader, size int64) bool {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	_, err := io.Copy(sum, content)
	return err == nil && fmt.Sprintf("%x", sum.Sum(nil)) == t.blobs[name]
}

// WouldIgnore returns those of names that an ignore rule matches, whether or not
// they exist. The name of a directory ends in a slash, but not in the result.
func (t *Tree) WouldIgnore(ctx context.Context, names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	input := "./" + strings.Join(names, "\x00./") + "\x00" // a leading colon would be read as magic
	found, err := list(ctx, t.dir, t.alone, input, "check-ignore", "-z", "--stdin", "--no-index")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 { // none is ignored
		return nil, nil
	}
	ignored := map[string]bool{}
	for _, name := range found {
		ignored[path.Clean(name)] = true
	}
	return ignored, err
}

// Unignored returns fsys, which holds dir, with what git ignores left out of its
// listings. Without git and a repository, that is nothing.
func Unignored(ctx context.Context, dir string, fsys fs.FS) (fs.FS, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	tree, err := ReadTree(ctx, dir)
	if errors.Is(err, exec.ErrNotFound) && tree.alone {
		return fsys, nil
	} else if err != nil {
		return nil, fmt.Errorf("asking git what it ignores in %s: %w", dir, err)
	}
	return filtered{fsys, tree}, nil
}

type filtered struct {
	fs.FS
	tree *Tree
}

func (f filtered) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return f.tree.Ignores(path.Join(dir, e.Name())) }), err
}
