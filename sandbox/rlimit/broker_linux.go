package rlimit

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
)

// A broker stands in for what Landlock lacks. Landlock has no say in a file's
// mode, owner, times or attributes, nor before [abiScopes] in signals, and a
// seccomp filter cannot tell whose file or process is meant. So each step and
// command gets a second filter, which leaves those calls to the supervisor's
// broker.py.
type broker struct {
	Filter string         `json:"filter"`
	Calls  map[int]string `json:"calls"` // those that the filter hands over
	// Seccomp is the number of that system call, and Flags are for it.
	Seccomp int `json:"seccomp"`
	Flags   int `json:"flags"`
	// Roots are the paths whose files may be changed.
	Roots []string `json:"roots"`
}

const (
	metadataCalls = "chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat"
	signalCalls   = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
	xattrCalls    = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
)

func newBroker(sys *system, own string, shared []share) (_ *broker, err error) {
	b := &broker{Calls: map[int]string{}, Seccomp: unix.SYS_SECCOMP, Flags: unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, Roots: []string{own}}
	if sys.kernel >= 519 { // so that a signal does not interrupt a call that the supervisor has begun on
		b.Flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	for _, s := range shared {
		if s.writable {
			b.Roots = append(b.Roots, s.path)
		}
	}
	list := []seccomp.Rule{
		// Should the supervisor die, a listener of the code's own could let the calls through.
		seccomp.Deny("seccomp", seccomp.Has(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)),
		fileSystemIoctls(),
	}
	for call := range strings.FieldsSeq(xattrCalls) {
		list = append(list, seccomp.Fail(unix.EOPNOTSUPP, call)) // which cp, tar and shutil pass over
	}
	asked := metadataCalls
	if sys.landlock < abiScopes {
		asked += " " + signalCalls
		const setOwner = 0x8901 // FIOSETOWN
		list = append(list,
			seccomp.Fail(unix.ENOSYS, "pidfd_send_signal"), // another thread could swap the descriptor
			// The owner of a descriptor gets its signals.
			seccomp.Deny("fcntl", seccomp.Is(1, unix.F_SETOWN)), seccomp.Deny("fcntl", seccomp.Is(1, unix.F_SETOWN_EX)),
			seccomp.Deny("ioctl", seccomp.Is(1, setOwner)), seccomp.Deny("ioctl", seccomp.Is(1, unix.SIOCSPGRP)))
	}
	for call := range strings.FieldsSeq(asked) {
		if number, ok := seccomp.Number(call); ok {
			b.Calls[number], list = call, append(list, seccomp.Ask(call))
		}
	}
	b.Filter, err = seccomp.Assemble(list)
	return b, err
}

// fileSystemIoctls lets through those of terminals and sockets, and a few that
// change nothing unless the file is open for writing. Many others, such as that
// of chattr, need only a file that is open for reading.
func fileSystemIoctls() seccomp.Rule {
	const family, terminals, sockets, extents = 0xff00, 0x5400, 0x8900, 0xc020660b
	tests := []seccomp.Test{isNot(1, terminals).In(family), isNot(1, sockets).In(family)}
	for _, harmless := range []uint32{unix.FICLONE, unix.FICLONERANGE, unix.FS_IOC_GETFLAGS, extents} {
		tests = append(tests, isNot(1, harmless))
	}
	return seccomp.Fail(unix.ENOTTY, "ioctl", tests...)
}
