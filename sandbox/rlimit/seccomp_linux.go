package rlimit

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/sandbox/internal/seccomp"
)

// forbidden calls reach beyond the sandbox, hold memory that no process shows,
// or open much of the kernel to code that has no need of it.
const forbidden = `acct add_key bpf chroot delete_module fanotify_init finit_module fsconfig fsmount fsopen fspick
	init_module io_uring_enter io_uring_register ioperm iopl kcmp kexec_file_load kexec_load keyctl
	migrate_pages mount mount_setattr move_mount move_pages mq_open mq_unlink msgctl msgget msgrcv msgsnd
	open_by_handle_at open_tree perf_event_open pidfd_getfd pivot_root process_madvise process_vm_readv
	process_vm_writev ptrace quotactl reboot request_key semctl semget semop semtimedop setns shmat shmctl shmget
	swapoff swapon syslog umount2 unshare userfaultfd`

func rules(mode Isolation, network bool, landlock int) []seccomp.Rule {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	list := []seccomp.Rule{
		seccomp.Fail(unix.ENOSYS, "clone3"), // a filter cannot read its arguments, and libraries fall back to clone
		seccomp.Deny("clone", seccomp.Has(0, namespaces)),
		seccomp.Deny("ioctl", seccomp.Is(1, unix.TIOCSTI)),
	}
	for call := range strings.FieldsSeq(forbidden) {
		list = append(list, seccomp.Deny(call))
	}
	if mode == Landlock && landlock < abiTruncate {
		list = append(list, seccomp.Deny("truncate"))
		for i, call := range []string{"open", "openat"} {
			flags := uint32(i + 1)
			list = append(list, seccomp.Deny(call, seccomp.Has(flags, unix.O_TRUNC), seccomp.Is(flags, unix.O_RDONLY).In(unix.O_ACCMODE)),
				seccomp.Deny(call, seccomp.Is(flags, unix.O_ACCMODE).In(unix.O_ACCMODE)))
		}
	}
	foreign := func(arg uint32) seccomp.Test { return isNot(arg, 0) }
	if mode == Namespaces { // the supervisor is the only process there that is not the code's
		foreign = func(arg uint32) seccomp.Test { return seccomp.Is(arg, 1) }
	}
	return slices.Concat(list, seccomp.NoSetuid(), seccomp.NoSlowing(foreign), socketRules(mode, network))
}

func isNot(arg, value uint32) seccomp.Test { return seccomp.Not(seccomp.Is(arg, value)) }

func socketRules(mode Isolation, network bool) []seccomp.Rule {
	unusual := []seccomp.Test{isNot(0, unix.AF_INET), isNot(0, unix.AF_INET6), isNot(0, unix.AF_NETLINK)}
	if mode == Namespaces { // some families, such as vsock, ignore network namespaces
		return []seccomp.Rule{seccomp.Deny("socket", append(unusual, isNot(0, unix.AF_UNIX))...)}
	}
	if !network {
		unusual = nil
	}
	// One of a pair of datagram sockets can still send to any address.
	return []seccomp.Rule{seccomp.Deny("socket", unusual...), seccomp.Deny("socketpair", isNot(0, unix.AF_UNIX)), seccomp.Deny("socketpair", seccomp.Has(1, unix.SOCK_DGRAM))}
}
