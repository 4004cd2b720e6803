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
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/sandbox"
)

// maxSnapshot bounds what each of a snapshot's two commands may write.
const maxSnapshot = 256 << 20

var errTooLarge = fmt.Errorf("it holds more than %d MiB of text", maxSnapshot>>20)

// listScript prints the regular files of up to 1 MiB, outside hidden directories.
const listScript = `exec find . -name '.?*' ! -name .github -prune -o -name node_modules -prune -o -type f -size -2049 -print0`

// Snapshot copies into memory those files of a sandbox's workspace that [Build]
// would read, but for any over 1 MiB. It runs find and tar in the sandbox, and
// refuses more than 256 MiB.
func Snapshot(ctx context.Context, workspace sandbox.Commander) (fs.FS, error) {
	listing, err := output(ctx, workspace, listScript, "")
	if err != nil {
		return nil, fmt.Errorf("locate: listing the workspace: %w", err)
	}
	var archive []byte
	if names := wanted(string(listing)); len(names) > 0 {
		archive, err = output(ctx, workspace, "exec tar -c -f - -T -", "./"+strings.Join(names, "\n./")+"\n")
	}
	var files fs.FS
	if err == nil {
		files, err = unpack(archive)
	}
	if err != nil {
		return nil, fmt.Errorf("locate: reading the workspace: %w", err)
	}
	return files, nil
}

// wanted picks the files to copy. It passes over names that tar's list of
// names cannot carry.
func wanted(listing string) []string {
	names := strings.Split(strings.TrimPrefix(strings.TrimSuffix(listing, "\x00"), "./"), "\x00./")
	environments := map[string]bool{}
	for _, name := range names {
		if path.Base(name) == "pyvenv.cfg" {
			environments[path.Dir(name)] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		if !fs.ValidPath(name) || strings.ContainsAny(name, "\n\\") || !graph.Wanted(name) {
			return true
		}
		dir := path.Dir(name)
		for dir != "." && !environments[dir] {
			dir = path.Dir(dir)
		}
		return dir != "."
	})
}

// output runs a script. A failure that leaves output is taken for a file that
// could not be read, which is no reason to go without the rest.
func output(ctx context.Context, c sandbox.Commander, script, input string) ([]byte, error) {
	out := &clip.Buffer{Head: maxSnapshot, Err: errTooLarge}
	result, err := c.Run(ctx, sandbox.Command{
		Args:  shell.Args(script),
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
