package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
)

// forged is a sandbox whose tar writes what it likes.
type forged []byte

func (f forged) Run(_ context.Context, c Command) (Result, error) {
	_, err := c.Stdout.Write(f)
	return Result{Status: OK}, err
}

func archiveOf(headers ...*tar.Header) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, h := range headers {
		if err := w.WriteHeader(h); err != nil {
			panic(err)
		}
	}
	w.Close()
	return data.Bytes()
}

func FuzzCopyOutStaysInside(f *testing.F) {
	up := &tar.Header{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}
	f.Add(archiveOf(&tar.Header{Name: "../new"}))
	f.Add(archiveOf(up, &tar.Header{Name: "up/new"}))
	f.Add(archiveOf(up, &tar.Header{Name: "up/canary"}))
	f.Add(archiveOf(up, &tar.Header{Name: "up", Typeflag: tar.TypeDir}, &tar.Header{Name: "up/canary"}))
	f.Add(archiveOf(&tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "../canary"}, &tar.Header{Name: "a"}))
	f.Add(archiveOf(&tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "../canary"}))
	f.Add(archiveOf(&tar.Header{Name: "a", Mode: 0o4755}))
	f.Add(archiveOf(&tar.Header{Name: "a", Size: 1 << 40}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		dir := t.TempDir()
		canary, dst := filepath.Join(dir, "canary"), filepath.Join(dir, "dst")
		if err := os.WriteFile(canary, []byte("kept"), 0o600); err != nil {
			t.Fatal(err)
		}
		_ = CopyOut(t.Context(), forged(archive), ".", dst, 1<<10) // it may refuse
		entries, _ := os.ReadDir(dir)
		if text, _ := os.ReadFile(canary); string(text) != "kept" || len(entries) != 2 {
			t.Errorf("outside the destination: %v, and the canary holds %q", entries, text)
		}
		outside, _ := os.Stat(canary)
		if info, err := os.Lstat(filepath.Join(dst, "a")); err == nil && (info.Mode()&os.ModeSetuid != 0 || os.SameFile(info, outside)) {
			t.Errorf("made %v", info.Mode())
		}
	})
}
