package child

import "syscall"

// ownGroup puts the child in a group that can be signalled as a whole, and has it told
// if this process dies.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
