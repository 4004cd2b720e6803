//go:build unix

package container

import (
	"io/fs"
	"os"
	"syscall"
)

// Detached keeps a process from the terminal's Ctrl-C, which is for its parent to handle.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// OwnFile reports whether a file belongs to this program's user.
func OwnFile(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }
