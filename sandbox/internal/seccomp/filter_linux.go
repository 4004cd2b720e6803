package seccomp

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// newestCall is the last system call that the rules were written for: mseal. A
// later one fails as on an older kernel, since it may do what a rule forbids.
const newestCall = 462

// A Rule stops system calls whose arguments pass all its tests. Wherever this
// package takes calls, they are names with white space between them.
type Rule struct {
	calls  string
	action uint32
	tests  []Test
}

// Fail returns a rule that makes calls fail with errno.
func Fail(errno unix.Errno, calls string, tests ...Test) Rule {
	return Rule{calls, unix.SECCOMP_RET_ERRNO | uint32(errno), tests}
}

// Deny is [Fail] with EPERM.
func Deny(calls string, tests ...Test) Rule { return Fail(unix.EPERM, calls, tests...) }

// Ask returns a rule that leaves calls to whoever listens to the filter.
func Ask(calls string) Rule { return Rule{calls: calls, action: unix.SECCOMP_RET_USER_NOTIF} }

// A Test looks at the low 32 bits of an argument, which is all that the kernel
// reads of those tested here.
type Test struct {
	arg         uint32
	mask, value uint32
	equal       bool
}

// Is tests that an argument has a value.
func Is(arg, value uint32) Test { return Test{arg, ^uint32(0), value, true} }

// IsNot tests that an argument has any other value.
func IsNot(arg, value uint32) Test { return Test{arg, ^uint32(0), value, false} }

// Has tests that an argument has any of the bits.
func Has(arg, bits uint32) Test { return Test{arg, bits, 0, false} }

// In limits t to the bits of mask.
func (t Test) In(mask uint32) Test {
	t.mask &= mask
	return t
}

// Numbers returns the names of the calls by their numbers. It leaves out those
// that this processor lacks, as arm64 does the oldest.
func Numbers(calls string) map[int]string {
	names := map[int]string{}
	if info, err := arch.GetInfo(""); err == nil {
		for call := range strings.FieldsSeq(calls) {
			if number, ok := info.SyscallNames[call]; ok {
				names[number] = call
			}
		}
	}
	return names
}

// Assemble returns the BPF program in hexadecimal. The first rule that matches
// decides, and a call that none matches is allowed. The program is made here
// because go-seccomp-bpf gives calls of a foreign architecture the default action,
// which for a list of refusals would let all 32-bit calls through.
func Assemble(rules []Rule) (string, error) {
	info, err := arch.GetInfo("")
	if err != nil || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return "", fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	const numberOffset, archOffset = 0, 4 // in struct seccomp_data
	unknown := answer(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	program := []unix.SockFilter{
		load(archOffset), jump(unix.BPF_JEQ, uint32(info.ID), 1, 0), unknown,
		load(numberOffset), jump(unix.BPF_JGT, newestCall, 0, 1), unknown, // x32 too
	}
	for _, r := range rules {
		body := r.assemble()
		if len(r.tests) > 0 { // they have replaced the call's number in the accumulator
			body = append(body, load(numberOffset))
		}
		for _, number := range slices.Sorted(maps.Keys(Numbers(r.calls))) {
			program = append(append(program, jump(unix.BPF_JEQ, uint32(number), 0, len(body))), body...)
		}
	}
	code, err := binary.Append(nil, binary.LittleEndian, append(program, answer(unix.SECCOMP_RET_ALLOW)))
	return hex.EncodeToString(code), err
}

// assemble returns code that stops the call, or leaves by its end if a test fails.
func (r Rule) assemble() []unix.SockFilter {
	const argsOffset = 16 // each has 8 bytes, with the low half first on both processors
	var code []unix.SockFilter
	for i, t := range r.tests {
		rest := 3*(len(r.tests)-i-1) + 1 // the later tests, and the answer
		branch := jump(unix.BPF_JEQ, t.value, rest, 0)
		if t.equal {
			branch = jump(unix.BPF_JEQ, t.value, 0, rest)
		}
		code = append(code, load(argsOffset+8*t.arg), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: t.mask}, branch)
	}
	return append(code, answer(r.action))
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(comparison uint16, value uint32, skipIfTrue, skipIfFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: uint8(skipIfTrue), Jf: uint8(skipIfFalse)}
}

func answer(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// NoSetuid keeps code from leaving a program behind that runs as the host's user.
func NoSetuid() []Rule {
	// open reads its mode only when it makes a file. O_TMPFILE includes O_DIRECTORY.
	const creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	return []Rule{
		// A filter cannot read the arguments of these. Libraries fall back to the older calls.
		Fail(unix.ENOSYS, "openat2"), Deny("io_uring_setup"),
		Deny("chmod fchmod creat mknod", Has(1, unix.S_ISUID)),
		Deny("fchmodat fchmodat2 mknodat", Has(2, unix.S_ISUID)),
		Deny("open", Has(1, creates), Has(2, unix.S_ISUID)), Deny("openat", Has(2, creates), Has(3, unix.S_ISUID)),
	}
}
