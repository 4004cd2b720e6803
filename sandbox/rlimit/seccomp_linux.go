package rlimit

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"runtime"
	"strings"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// forbidden calls reach beyond the sandbox, hold memory that no process shows,
// or open much of the kernel to code that has no need of it.
const forbidden = `acct add_key bpf chroot delete_module fanotify_init finit_module fsconfig fsmount fsopen fspick
	init_module io_uring_enter io_uring_register io_uring_setup ioperm iopl kcmp kexec_file_load kexec_load keyctl
	migrate_pages mount mount_setattr move_mount move_pages mq_open mq_unlink msgctl msgget msgrcv msgsnd
	open_by_handle_at open_tree perf_event_open pidfd_getfd pivot_root process_madvise process_vm_readv
	process_vm_writev ptrace quotactl reboot request_key semctl semget semop semtimedop setns shmat shmctl shmget
	swapoff swapon syslog umount2 unshare userfaultfd`

// newestCall is the last system call that the rules were written for: mseal.
const newestCall = 462

// A rule refuses a system call whose arguments pass all the tests.
type rule struct {
	call  string
	errno unix.Errno
	tests []test
}

// A test looks at the low 32 bits of an argument, which is all that the kernel
// reads of those tested here.
type test struct {
	arg         uint32
	mask, value uint32
	equal       bool
}

func is(arg, value uint32) test    { return test{arg, ^uint32(0), value, true} }
func isNot(arg, value uint32) test { return test{arg, ^uint32(0), value, false} }
func has(arg, bits uint32) test    { return test{arg, bits, 0, false} }
func lacks(arg, bits uint32) test  { return test{arg, bits, 0, true} }

func deny(call string, tests ...test) rule { return rule{call, unix.EPERM, tests} }

func rules(mode Isolation, network bool, landlock int) []rule {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	const creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	list := []rule{
		// A filter cannot read these calls' arguments. Libraries fall back to the older calls.
		{call: "clone3", errno: unix.ENOSYS}, {call: "openat2", errno: unix.ENOSYS},
		deny("clone", has(0, namespaces)),
		deny("ioctl", is(1, unix.TIOCSTI)),
		// Otherwise a program could be left behind that runs as the host's user.
		deny("chmod", has(1, unix.S_ISUID)), deny("fchmod", has(1, unix.S_ISUID)),
		deny("fchmodat", has(2, unix.S_ISUID)), deny("fchmodat2", has(2, unix.S_ISUID)),
		deny("creat", has(1, unix.S_ISUID)), deny("mknod", has(1, unix.S_ISUID)), deny("mknodat", has(2, unix.S_ISUID)),
		deny("open", has(1, creates), has(2, unix.S_ISUID)), deny("openat", has(2, creates), has(3, unix.S_ISUID)),
	}
	for call := range strings.FieldsSeq(forbidden) {
		list = append(list, deny(call))
	}
	if mode == Landlock && landlock < abiTruncate {
		list = append(list, deny("truncate"),
			deny("open", has(1, unix.O_TRUNC), lacks(1, unix.O_ACCMODE)), deny("open", test{1, unix.O_ACCMODE, 3, true}),
			deny("openat", has(2, unix.O_TRUNC), lacks(2, unix.O_ACCMODE)), deny("openat", test{2, unix.O_ACCMODE, 3, true}))
	}
	return append(append(list, processRules(mode)...), socketRules(mode, network)...)
}

// processRules keep code from slowing or limiting a process that is not its
// own. In a namespace the supervisor is the only such process.
func processRules(mode Isolation) []rule {
	other := func(arg uint32) test { return isNot(arg, 0) }
	if mode == Namespaces {
		other = func(arg uint32) test { return is(arg, 1) }
	}
	const oneProcess = 1 // IOPRIO_WHO_PROCESS
	list := []rule{
		deny("setpriority", isNot(0, unix.PRIO_PROCESS)), deny("setpriority", other(1)),
		deny("ioprio_set", isNot(0, oneProcess)), deny("ioprio_set", other(1)),
	}
	for _, call := range []string{"prlimit64", "sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"} {
		list = append(list, deny(call, other(0)))
	}
	return list
}

func socketRules(mode Isolation, network bool) []rule {
	unusual := []test{isNot(0, unix.AF_INET), isNot(0, unix.AF_INET6), isNot(0, unix.AF_NETLINK)}
	if mode == Namespaces { // some families, such as vsock, ignore network namespaces
		return []rule{deny("socket", append(unusual, isNot(0, unix.AF_UNIX))...)}
	}
	if !network {
		unusual = nil
	}
	// One of a pair of datagram sockets can still send to any address.
	return []rule{deny("socket", unusual...), deny("socketpair", isNot(0, unix.AF_UNIX)), deny("socketpair", has(1, unix.SOCK_DGRAM))}
}

// seccompFilter returns the BPF program in hexadecimal. It is assembled here
// because go-seccomp-bpf gives calls of a foreign architecture the default
// action, which for a list of refusals would let all 32-bit calls through.
func seccompFilter(mode Isolation, network bool, landlock int) (string, error) {
	info, err := arch.GetInfo("")
	if err != nil || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return "", fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	const numberOffset, archOffset = 0, 4
	program := []unix.SockFilter{
		load(archOffset), jump(unix.BPF_JEQ, uint32(info.ID), 1, 0), refuse(unix.ENOSYS),
		load(numberOffset), jump(unix.BPF_JGT, newestCall, 0, 1), refuse(unix.ENOSYS), // x32 too
	}
	for _, r := range rules(mode, network, landlock) {
		number, ok := info.SyscallNames[r.call]
		if !ok {
			continue // arm64 lacks the oldest calls
		}
		body := r.assemble()
		if len(r.tests) > 0 {
			body = append(body, load(numberOffset))
		}
		program = append(append(program, jump(unix.BPF_JEQ, uint32(number), 0, len(body))), body...)
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	code := make([]byte, 0, 8*len(program))
	for _, in := range program {
		code = append(binary.LittleEndian.AppendUint16(code, in.Code), in.Jt, in.Jf)
		code = binary.LittleEndian.AppendUint32(code, in.K)
	}
	return hex.EncodeToString(code), nil
}

// assemble returns code that refuses the call, or leaves by its end if a test fails.
func (r rule) assemble() []unix.SockFilter {
	const argsOffset = 16
	var code []unix.SockFilter
	for i, t := range r.tests {
		rest := 3*(len(r.tests)-i-1) + 1
		branch := jump(unix.BPF_JEQ, t.value, rest, 0)
		if t.equal {
			branch = jump(unix.BPF_JEQ, t.value, 0, rest)
		}
		code = append(code, load(argsOffset+8*t.arg), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: t.mask}, branch)
	}
	return append(code, refuse(r.errno))
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(comparison uint16, value uint32, skipIfTrue, skipIfFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: uint8(skipIfTrue), Jf: uint8(skipIfFalse)}
}

func refuse(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}
