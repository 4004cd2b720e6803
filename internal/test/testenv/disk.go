package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// SmallDisk returns the root of a new file system of a size such as "32m".
func SmallDisk(t testing.TB, size string) string {
	t.Helper()
	dir := t.TempDir()
	if exec.Command("mount", "-t", "tmpfs", "-o", "size="+size, "small", dir).Run() != nil {
		Missing(t, "the right to mount a tmpfs")
	}
	t.Cleanup(func() { _ = exec.Command("umount", "--lazy", dir).Run() }) // TempDir reports what stays
	return dir
}

// FullDisk returns a directory in which files can be made, but not written. There
// is room again once its file "filler" is removed.
func FullDisk(t testing.TB) string {
	t.Helper()
	dir := SmallDisk(t, "64k")
	if os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 1<<20), 0o600) == nil {
		t.Fatal("the disk does not fill")
	}
	return dir
}
