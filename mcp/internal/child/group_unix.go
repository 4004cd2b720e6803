//go:build unix

package child

import (
	"os"
	"syscall"
)

// The only error of these is that no process is left.

func interruptGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }
func killGroup(p *os.Process)      { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
