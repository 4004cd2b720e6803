package sandboxtest

import (
	"io/fs"
	"syscall"
)

// changeTime moves with any change to a file's metadata.
func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }
