//go:build unix && !linux

package child

import "syscall"

// ownGroup puts the child in a group that can be signalled as a whole. If this process
// dies, the child only sees its input close.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
