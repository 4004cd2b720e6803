//go:build unix

package container

import "syscall"

// Detached keeps a process from the terminal's Ctrl-C, which is for its parent to handle.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
