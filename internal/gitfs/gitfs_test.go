package gitfs_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/gitfs"
)

// commit makes a repository of files, and empties its work tree.
func commit(dir string, files fs.FS) error {
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm base", "rm -qr ."} {
		if out, err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, out)
		}
	}
	return nil
}

func Example() {
	dir, _ := os.MkdirTemp("", "gitfs")
	defer os.RemoveAll(dir)
	if err := commit(dir, fstest.MapFS{"docs/hello.txt": {Data: []byte("hello")}}); err != nil {
		log.Fatal(err)
	}
	tree, err := gitfs.Open(context.Background(), dir, "HEAD")
	if err != nil {
		log.Fatal(err)
	}
	defer tree.Close()
	text, err := fs.ReadFile(tree, "docs/hello.txt")
	fmt.Println(string(text), err)
	// Output: hello <nil>
}

func TestTree(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "clone")
	err := commit(dir, fstest.MapFS{
		"a/big": {Data: make([]byte, 5<<20)}, "a/é x.py": {Data: []byte("same")}, "b": {Data: []byte("same")},
		"empty": {}, "link": {Data: []byte("b"), Mode: fs.ModeSymlink},
	})
	if err != nil {
		t.Fatal(err)
	}
	tree, err := gitfs.Open(t.Context(), dir, "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	var got []string
	err = fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var data []byte
			data, err = fs.ReadFile(tree, name)
			got = append(got, fmt.Sprint(name, " ", len(data)))
		}
		return err
	})
	if want := "[a/big 4194304 a/é x.py 4 b 4 empty 0]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
	if _, err := tree.Open("link"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a link gave %v", err)
	}
	if _, err := gitfs.Open(t.Context(), dir, "--help"); err == nil {
		t.Error("an option was taken for a commit")
	}
}

func TestBareClone(t *testing.T) {
	dir := t.TempDir()
	if err := commit(dir, fstest.MapFS{"a": {Data: []byte("text")}}); err != nil {
		t.Fatal(err)
	}
	bare := filepath.Join(t.TempDir(), "bare")
	if err := os.Rename(filepath.Join(dir, ".git"), bare); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_DIR", t.TempDir())
	tree, err := gitfs.Open(t.Context(), bare, "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	if text, err := fs.ReadFile(tree, "a"); string(text) != "text" {
		t.Errorf("got %q, %v", text, err)
	}
}
