package seccomp

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"runtime"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// newestCall is the last system call that the rules were written for: mseal.
const newestCall = 462

// A Rule stops a system call whose arguments pass all its tests.
type Rule struct {
	call   string
	action uint32
	tests  []Test
}

// Fail returns a rule that makes a call fail with errno.
func Fail(errno unix.Errno, call string, tests ...Test) Rule {
	return Rule{call, unix.SECCOMP_RET_ERRNO | uint32(errno), tests}
}

// Deny is [Fail] with EPERM.
func Deny(call string, tests ...Test) Rule { return Fail(unix.EPERM, call, tests...) }

// Ask returns a rule that leaves a call to whoever listens to the filter.
func Ask(call string) Rule { return Rule{call: call, action: unix.SECCOMP_RET_USER_NOTIF} }

// A Test looks at the low 32 bits of an argument, which is all that the kernel
// reads of those tested here.
type Test struct {
	arg         uint32
	mask, value uint32
	equal       bool
}

// Is tests that an argument has a value.
func Is(arg, value uint32) Test { return Test{arg, ^uint32(0), value, true} }

// Has tests that an argument has any of the bits.
func Has(arg, bits uint32) Test { return Test{arg, bits, 0, false} }

// In limits t to the bits of mask.
func (t Test) In(mask uint32) Test {
	t.mask &= mask
	return t
}

// Not turns t round.
func Not(t Test) Test {
	t.equal = !t.equal
	return t
}

// Number returns that of a system call, unless this processor lacks it.
func Number(call string) (number int, ok bool) {
	if info, err := arch.GetInfo(""); err == nil {
		number, ok = info.SyscallNames[call]
	}
	return number, ok
}

// Assemble returns the BPF program in hexadecimal. It is made here because
// go-seccomp-bpf gives calls of a foreign architecture the default action, which
// for a list of refusals would let all 32-bit calls through.
func Assemble(rules []Rule) (string, error) {
	info, err := arch.GetInfo("")
	if err != nil || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return "", fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	const numberOffset, archOffset = 0, 4
	unknown := answer(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	program := []unix.SockFilter{
		load(archOffset), jump(unix.BPF_JEQ, uint32(info.ID), 1, 0), unknown,
		load(numberOffset), jump(unix.BPF_JGT, newestCall, 0, 1), unknown, // x32 too
	}
	for _, r := range rules {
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
	program = append(program, answer(unix.SECCOMP_RET_ALLOW))
	code := make([]byte, 0, 8*len(program))
	for _, in := range program {
		code = append(binary.LittleEndian.AppendUint16(code, in.Code), in.Jt, in.Jf)
		code = binary.LittleEndian.AppendUint32(code, in.K)
	}
	return hex.EncodeToString(code), nil
}

// assemble returns code that stops the call, or leaves by its end if a test fails.
func (r Rule) assemble() []unix.SockFilter {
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
