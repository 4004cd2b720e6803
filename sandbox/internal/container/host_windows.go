package container

import (
	"io/fs"
	"syscall"
)

// Detached keeps a process from the terminal's Ctrl-C, which is for its parent to handle.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// OwnFile is only for containerd, which does not run here.
func OwnFile(fs.FileInfo) bool { return false }
