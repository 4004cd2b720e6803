//go:build unix

package mirror

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives a new file the owner of the one that it will replace, as far as
// this user may.
func keepOwner(root *os.Root, name string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = root.Lchown(name, int(stat.Uid), int(stat.Gid))
	}
}
