package locate

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/sandbox"
)

// maxSnapshot bounds what each of a snapshot's commands may write.
const maxSnapshot = 256 << 20

var errTooLarge = fmt.Errorf("it holds more than %d MiB of text", maxSnapshot>>20)

// ignoredScript prints a slash and each of its arguments, and then what git ignores in that
// directory. Outside a repository, an empty one lets the .gitignore files speak.
const ignoredScript = `command -v git >/dev/null || exit 0
ignored() { git -c 'safe.directory=*' -c core.fsmonitor= ls-files -z --others --ignored --exclude-standard --directory; }
for dir; do (
	cd "./$dir" && printf '/%s\0' "$dir" || exit
	ignored 2>/dev/null && exit
	GIT_DIR=$(mktemp -d) && git init --quiet --bare --template= "$GIT_DIR" || exit
	export GIT_DIR GIT_WORK_TREE=.
	ignored
	rm -rf "$GIT_DIR"
); done`

// listScript prints a line for each .git and each regular file of up to 1 MiB, outside hidden directories and
// what its arguments prune. The time of the last change to an inode cannot be set back, as by cp -p.
const listScript = `exec find . "$@" -name '*
*' -prune -o -name '.?*' ! -name .github ! -name .git -prune -o -name node_modules -prune -o \
\( -name .git -prune -o -type f -size -2049 \) -exec stat -c '%i %s %z %n' {} +`

// maxPruned bounds the ignored directories that find is told of. It walks any others in vain.
const maxPruned = 100

// Snapshot copies into memory the files of a sandbox's workspace that [Build] would
// read, except those over 1 MiB and those that git ignores. It runs git, find, stat and
// tar in the sandbox, and refuses more than 256 MiB.
func Snapshot(ctx context.Context, workspace sandbox.Commander) (fs.FS, error) {
	stamps, err := list(ctx, workspace, false)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, workspace, slices.Sorted(maps.Keys(stamps)))
}

// list returns the files to index, each with a stamp that changes when the file does.
func list(ctx context.Context, workspace sandbox.Commander, noIgnore bool) (stamps map[string]string, err error) {
	// left holds the paths to leave out, and whether each is a directory.
	left := map[string]bool{}
	ignore := func(dirs ...string) error {
		if noIgnore || len(dirs) == 0 {
			return nil
		}
		names, err := output(ctx, workspace, "", ignoredScript, dirs...)
		addIgnored(left, string(names))
		return err
	}
	var listing []byte
	err = ignore(".")
	if err == nil {
		listing, err = output(ctx, workspace, "", listScript, pruning(left)...)
	}
	stamps, nested := readListing(string(listing), left)
	if err == nil {
		err = ignore(nested...) // git does not enter them
	}
	if err != nil {
		return nil, fmt.Errorf("locate: listing the workspace: %w", err)
	}
	maps.DeleteFunc(stamps, func(name, _ string) bool {
		for name != "." && !lo.HasKey(left, name) {
			name = path.Dir(name)
		}
		return name != "."
	})
	return stamps, nil
}

// addIgnored reads the output of [ignoredScript].
func addIgnored(left map[string]bool, names string) {
	dir := "."
	for name := range strings.SplitSeq(names, "\x00") {
		if next, ok := strings.CutPrefix(name, "/"); ok {
			dir = next
		} else if path.Clean(name) != "." { // a repository above that ignores it all says nothing of what it holds
			left[path.Join(dir, name)] = strings.HasSuffix(name, "/")
		}
	}
}

// pruning returns the arguments that keep find out of ignored directories.
func pruning(left map[string]bool) (args []string) {
	for name, isDir := range left {
		if isDir && len(args) < 4*maxPruned && !strings.ContainsAny(name, `*?[\`) {
			args = append(args, "-path", "./"+name, "-prune", "-o")
		}
	}
	return args
}

// readListing reads the output of [listScript], and adds virtual environments to left. It
// also returns the directories of the repositories within the workspace.
func readListing(listing string, left map[string]bool) (stamps map[string]string, nested []string) {
	stamps = map[string]string{}
	for line := range strings.Lines(listing) {
		stamp, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ./")
		switch base := path.Base(name); {
		case !fs.ValidPath(name), strings.Contains(name, `\`): // a backslash cannot be among the names that tar reads
		case base == "pyvenv.cfg":
			left[path.Dir(name)] = true
		case base == ".git" && name != base:
			nested = append(nested, path.Dir(name))
		case graph.Wanted(name):
			stamps[name] = "at " + stamp
		}
	}
	return stamps, nested
}

// fetch copies some files of the workspace.
func fetch(ctx context.Context, workspace sandbox.Commander, names []string) (files fs.FS, err error) {
	var archive []byte
	if len(names) > 0 {
		archive, err = output(ctx, workspace, "./"+strings.Join(names, "\n./")+"\n", "exec tar -c -f - -T -")
	}
	if err == nil {
		files, err = unpack(archive)
	}
	if err != nil {
		return nil, fmt.Errorf("locate: reading the workspace: %w", err)
	}
	return files, nil
}

// output runs a script. A failure that leaves output is taken for a file that
// could not be read, which is no reason to go without the rest.
func output(ctx context.Context, c sandbox.Commander, input, script string, args ...string) ([]byte, error) {
	out := &clip.Buffer{Head: maxSnapshot, Err: errTooLarge}
	result, err := c.Run(ctx, sandbox.Command{
		Args:  shell.Args(script, args...),
		Stdin: strings.NewReader(input), Stdout: out, Timeout: 10 * time.Minute,
	})
	if err == nil && result.Status != sandbox.OK && (result.Status != sandbox.Failed || len(out.Bytes()) == 0) {
		err = errors.New(clip.Line(cmp.Or(result.Stderr, result.Error, string(result.Status)), 500))
	}
	return out.Bytes(), err
}

// unpack turns a tar archive into a zip, which is the standard library's file
// system in memory. fstest.MapFS would go through every file to list each directory.
func unpack(archive []byte) (fs.FS, error) {
	packed := &clip.Buffer{Head: maxSnapshot, Err: errTooLarge} // a sparse file can be far larger than its archive
	r, w := tar.NewReader(bytes.NewReader(archive)), zip.NewWriter(packed)
	for h, err := r.Next(); err != io.EOF; h, err = r.Next() {
		if err != nil {
			return nil, err
		}
		if name := strings.TrimPrefix(h.Name, "./"); h.Typeflag == tar.TypeReg && fs.ValidPath(name) {
			file, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
			if err == nil {
				_, err = io.Copy(file, r)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(packed.Bytes()), int64(len(packed.Bytes())))
}
