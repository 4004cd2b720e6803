//go:build unix && !linux

package child

import "syscall"

// endWithParent can do nothing here: the child only sees its input close.
func endWithParent(*syscall.SysProcAttr) {}
