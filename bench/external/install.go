package external

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/sandbox"
)

var (
	//go:embed python/find_python.py
	findPython string
	//go:embed python/make_venv.py
	makeVenv string
)

// maxArchive bounds an agent's packages.
const maxArchive = 4 << 30

// An interpreter is a Python in a sandbox.
type interpreter struct {
	Path string
	// Platform is the same for any two that can load each other's packages.
	Platform string
}

// install puts the agent into the sandbox, and returns the guest path of its Python.
//
// It is copied, because a shared path would have to be in the config that the suite has
// opened the sandbox with, and changes the user that a container runs as.
func (f file) install(ctx context.Context, box sandbox.Sandbox, at layout) (string, error) {
	var python interpreter
	found, err := command(ctx, box, sandbox.Command{Args: []string{box.Info().Python, "-I", "-S", "-c", findPython, cmp.Or(f.Python, "3.8")}})
	if err == nil {
		err = json.Unmarshal([]byte(found), &python)
	}
	if err == nil && len(f.Packages) > 0 {
		err = f.copyPackages(ctx, box, python, at.dir+"/packages")
	}
	if err == nil && f.Files != "" {
		err = f.copyFiles(ctx, box, at.dir+"/files")
	}
	if err == nil {
		_, err = command(ctx, box, sandbox.Command{Args: []string{python.Path, "-I", "-S", "-c", makeVenv, at.dir}})
	}
	return python.Path, err
}

func (f file) copyFiles(ctx context.Context, box sandbox.Sandbox, dir string) error {
	hash, err := hashFolder(f.Files)
	if err != nil {
		return err
	}
	if hash != f.FilesHash { // or results would be stored under the version of another agent
		return fmt.Errorf("the files in %s have changed since the experiment began", f.Files)
	}
	return sandbox.CopyIn(ctx, box, dir, os.DirFS(f.Files))
}

// copyPackages unpacks the agent's packages in dir. They are installed once for each
// platform and not for each image, of which SWE-bench has one a task.
func (f file) copyPackages(ctx context.Context, box sandbox.Sandbox, python interpreter, dir string) error {
	path, err := cachedir.Path(filepath.Join("agents", "v1", records.Hash([]any{f.Packages, f.Omit, python.Platform})+".tar"))
	if err != nil {
		return err
	}
	err = writeOnce(ctx, path, func(w io.Writer) error { return f.pack(ctx, box, python, w) })
	if err != nil {
		return err
	}
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	_, err = command(ctx, box, sandbox.Command{Args: shell.Args(`mkdir -p "$1" && cd "$1" && exec tar -x -o -f -`, dir), Stdin: archive})
	if err != nil {
		return fmt.Errorf("unpacking %s: %w", path, err)
	}
	return nil
}

// pack writes an archive of the packages. They are installed beside box and not in it,
// where a task's repository or set-up could change what later tasks get.
func (f file) pack(ctx context.Context, box sandbox.Sandbox, python interpreter, w io.Writer) (err error) {
	config := sandbox.Config{Packages: f.Packages}
	if python.Path != box.Info().Python {
		config.Python = python.Path
	}
	sibling, err := sandbox.OpenSibling(ctx, box, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sibling.Close()) }()
	var excluded []string
	for _, name := range f.Omit {
		excluded = append(excluded, "--exclude=./"+name)
	}
	args := shell.Args(`cd "$AGENTSMITH_PACKAGES/site-packages" && exec tar -c -f - "$@" .`, excluded...)
	_, err = command(ctx, sibling, sandbox.Command{Args: args, Stdout: &limitedWriter{w, maxArchive}})
	return err
}

// writeOnce makes the file at path unless it exists. Of all who want it, in any process, one writes it.
func writeOnce(ctx context.Context, path string, write func(io.Writer) error) error {
	if hostfs.Exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if hostfs.Exists(path) {
		return nil
	}
	var failed error // which is no fault of the file's
	err := textfile.Replace(path, func(w io.Writer) error {
		failed = write(w)
		return failed
	})
	return cmp.Or(failed, err)
}

type limitedWriter struct {
	w    io.Writer
	left int64
}

func (l *limitedWriter) Write(p []byte) (int, error) {
	l.left -= int64(len(p))
	if l.left < 0 {
		return 0, fmt.Errorf("the packages hold more than %d GiB", maxArchive>>30)
	}
	return l.w.Write(p)
}

// command runs a step of the installation, and returns its output.
func command(ctx context.Context, box sandbox.Commander, c sandbox.Command) (string, error) {
	c.Timeout = setupTime
	result, err := box.Run(ctx, c)
	switch {
	case err != nil || result.Status == sandbox.OK:
		return result.Output, err
	case result.Status == sandbox.Failed:
		return "", errors.New(clip.Middle(cmp.Or(strings.TrimSpace(result.Stderr), result.Error), 1000))
	}
	return "", errors.New(result.Error)
}
