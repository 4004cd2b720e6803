// Package testrepo makes small git repositories for tests.
package testrepo

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// Files maps paths to contents. One that starts with #! is executable.
type Files map[string]string

// Write adds the files to dir.
func (f Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range f {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Check(t, os.WriteFile(path, []byte(content), mode))
	}
}

// New returns a new repository in which all the files are committed.
func New(t testing.TB, files Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Check(t, err)
	files.Write(t, dir)
	Shell(t, dir, "git init -q -b main && git add -Af && git commit -qm start --allow-empty")
	return dir
}

// Shell runs a script in dir, away from the user's git settings, and returns its output.
func Shell(t testing.TB, dir, script string) string {
	t.Helper()
	return Pipe(t, dir, "", script)
}

// Pipe is [Shell] with input.
func Pipe(t testing.TB, dir, stdin, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_PARAMETERS='user.name=Test' 'user.email=test@localhost' 'protocol.file.allow=always'")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// Read returns all that dir holds, .git included. A link reads as "-> target".
func Read(t testing.TB, dir string) Files {
	t.Helper()
	files := Files{}
	testenv.Check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		name, _ := filepath.Rel(dir, path)
		if target, err := os.Readlink(path); err == nil {
			files[filepath.ToSlash(name)] = "-> " + target
		} else if d.Type().IsRegular() {
			data, err := os.ReadFile(path)
			files[filepath.ToSlash(name)] = string(data)
			return err
		}
		return nil
	}))
	return files
}

// Contains fails the test unless text holds each of wants, and none of those
// that start with "!".
func Contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}
