//go:build !unix

package child

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

// interruptGroup ends the whole tree, as Windows has no gentler signal.
func interruptGroup(p *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() // killGroup follows
}

func killGroup(p *os.Process) { _ = p.Kill() } // it may have ended already
