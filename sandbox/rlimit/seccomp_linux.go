package rlimit

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// forbidden calls reach beyond the sandbox, hold memory that no process shows,
// or open much of the kernel to code that has no need of it.
const forbidden = `acct add_key bpf chroot delete_module fanotify_init finit_module fsconfig fsmount fsopen fspick
	init_module io_uring_enter io_uring_register ioperm iopl kcmp kexec_file_load kexec_load keyctl
	migrate_pages mount mount_setattr move_mount move_pages mq_open mq_unlink msgctl msgget msgrcv msgsnd
	open_by_handle_at open_tree perf_event_open pidfd_getfd pivot_root process_madvise process_vm_readv
	process_vm_writev ptrace quotactl reboot request_key semctl semget semop semtimedop setns shmat shmctl shmget
	swapoff swapon syslog umount2 unshare userfaultfd`

// rules returns the filter that the supervisor installs on itself, and so on all
// of the sandbox.
func rules(mode Isolation, c sandbox.Config, landlock int) []seccomp.Rule {
	// In a new user namespace code would have every capability again.
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	list := []seccomp.Rule{
		seccomp.Fail(unix.ENOSYS, "clone3"), // a filter cannot read its arguments, and libraries fall back to clone
		seccomp.Deny("clone", seccomp.Has(0, namespaces)),
		seccomp.Deny("ioctl", seccomp.Is(1, unix.TIOCSTI)), // which types into a terminal
		seccomp.Deny(forbidden),
	}
	if mode == Landlock && landlock < abiTruncate {
		// Landlock then has no say in truncation, and open can truncate without
		// asking for the right to write: with O_RDONLY, or with the access mode 3.
		list = append(list, seccomp.Deny("truncate"))
		for i, call := range []string{"open", "openat"} {
			flags := uint32(i + 1)
			list = append(list, seccomp.Deny(call, seccomp.Has(flags, unix.O_TRUNC), seccomp.Is(flags, unix.O_RDONLY).In(unix.O_ACCMODE)),
				seccomp.Deny(call, seccomp.Is(flags, unix.O_ACCMODE).In(unix.O_ACCMODE)))
		}
	}
	return slices.Concat(list, seccomp.NoSetuid(), priorityRules(mode), socketRules(mode, c))
}

// priorityRules keep code from slowing or limiting a process that is not its own.
// That would stall the watchdog, or a program of the host.
func priorityRules(mode Isolation) []seccomp.Rule {
	// A filter cannot tell whose a process is, so only the id 0, the caller, is safe.
	foreign := func(arg uint32) seccomp.Test { return seccomp.IsNot(arg, 0) }
	if mode == Namespaces { // the supervisor is the only process there that is not the code's
		foreign = func(arg uint32) seccomp.Test { return seccomp.Is(arg, 1) }
	}
	const oneProcess = 1 // IOPRIO_WHO_PROCESS
	return []seccomp.Rule{
		// These two can also name a whole group or user.
		seccomp.Deny("setpriority", seccomp.IsNot(0, unix.PRIO_PROCESS)), seccomp.Deny("ioprio_set", seccomp.IsNot(0, oneProcess)),
		seccomp.Deny("setpriority ioprio_set", foreign(1)),
		seccomp.Deny("prlimit64 sched_setaffinity sched_setattr sched_setparam sched_setscheduler", foreign(0)),
	}
}

// socketRules are all that guards the network in Landlock mode, since Landlock's
// own rules let UDP and sockets with a path through.
func socketRules(mode Isolation, c sandbox.Config) []seccomp.Rule {
	unusual := []seccomp.Test{seccomp.IsNot(0, unix.AF_INET), seccomp.IsNot(0, unix.AF_INET6), seccomp.IsNot(0, unix.AF_NETLINK)}
	if mode == Namespaces { // some families, such as vsock, ignore network namespaces
		return []seccomp.Rule{seccomp.Deny("socket", append(unusual, seccomp.IsNot(0, unix.AF_UNIX))...)}
	}
	switch {
	case len(c.AllowHosts) > 0: // a refusal here would outrank the broker, which answers the rest
		unusual = unusual[:1]
	case !c.Network:
		unusual = nil // every family
	}
	// One of a pair of datagram sockets can still send to any address.
	return []seccomp.Rule{seccomp.Deny("socket", unusual...), seccomp.Deny("socketpair", seccomp.IsNot(0, unix.AF_UNIX)), seccomp.Deny("socketpair", seccomp.Has(1, unix.SOCK_DGRAM))}
}

// A broker stands in for what Landlock lacks. Landlock has no say in a file's
// mode, owner, times or attributes, nor before [abiScopes] in signals, and a
// seccomp filter cannot tell whose file or process is meant. So each step and
// command gets a second filter, which leaves those calls to the supervisor's
// broker.py. With allowed hosts it also gets the calls on sockets, which sockets.py
// answers with Unix sockets that pass for TCP.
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
	socketCalls   = "socket connect getsockname getpeername"
	xattrCalls    = "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
)

// newBroker plans the broker for a sandbox that may write to roots, and that may have
// allowed hosts.
func newBroker(sys *system, roots []string, hosts bool) (_ *broker, err error) {
	b := &broker{Seccomp: unix.SYS_SECCOMP, Flags: unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, Roots: roots}
	if sys.kernel >= 519 { // so that a signal does not interrupt a call that the supervisor has begun on
		b.Flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	list := []seccomp.Rule{
		// Should the supervisor die, a listener of the code's own could let the calls through.
		seccomp.Deny("seccomp", seccomp.Has(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)),
		fileSystemIoctls(),
		seccomp.Fail(unix.EOPNOTSUPP, xattrCalls), // which cp, tar and shutil pass over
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
	if hosts {
		if !mayReadChildren() {
			return nil, &session.StartError{Reason: "AllowHosts needs a kernel.yama.ptrace_scope below 2"}
		}
		asked += " " + socketCalls
		// A Unix socket has no options at these levels, and clients give up if they cannot set one.
		list = append(list, seccomp.Skip("setsockopt", seccomp.Is(1, unix.IPPROTO_TCP)), seccomp.Skip("setsockopt", seccomp.Is(1, unix.IPPROTO_IP)))
	}
	b.Calls = seccomp.Numbers(asked)
	b.Filter, err = seccomp.Assemble(append(list, seccomp.Ask(asked)))
	return b, err
}

// fileSystemIoctls lets through those of terminals and sockets, and a few that
// change nothing unless the file is open for writing. Many others, such as that
// of chattr, need only a file that is open for reading.
func fileSystemIoctls() seccomp.Rule {
	const family, terminals, sockets, extents = 0xff00, 0x5400, 0x8900, 0xc020660b
	tests := []seccomp.Test{seccomp.IsNot(1, terminals).In(family), seccomp.IsNot(1, sockets).In(family)}
	for _, harmless := range []uint32{unix.FICLONE, unix.FICLONERANGE, unix.FS_IOC_GETFLAGS, extents} {
		tests = append(tests, seccomp.IsNot(1, harmless))
	}
	return seccomp.Fail(unix.ENOTTY, "ioctl", tests...)
}
