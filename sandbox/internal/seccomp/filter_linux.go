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
	"golang.org/x/net/bpf"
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

// Skip returns a rule that makes calls succeed without being made.
func Skip(calls string, tests ...Test) Rule { return Fail(0, calls, tests...) }

// Ask returns a rule that leaves calls to whoever listens to the filter.
func Ask(calls string) Rule { return Rule{calls: calls, action: unix.SECCOMP_RET_USER_NOTIF} }

// A Test looks at the low 32 bits of an argument, which is all that the kernel
// reads of those tested here.
type Test struct {
	arg         uint32
	mask, value uint32
	passes      bpf.JumpTest
}

// Is tests that an argument has a value.
func Is(arg, value uint32) Test { return Test{arg, ^uint32(0), value, bpf.JumpEqual} }

// IsNot tests that an argument has any other value.
func IsNot(arg, value uint32) Test { return Test{arg, ^uint32(0), value, bpf.JumpNotEqual} }

// Has tests that an argument has any of the bits.
func Has(arg, bits uint32) Test { return Test{arg, bits, 0, bpf.JumpNotEqual} }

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
	// The offsets are those of struct seccomp_data.
	loadNumber, loadArch := bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.LoadAbsolute{Off: 4, Size: 4}
	unknown := bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	program := []bpf.Instruction{
		loadArch, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(info.ID), SkipTrue: 1}, unknown,
		loadNumber, bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: newestCall, SkipFalse: 1}, unknown, // x32 too
	}
	for _, r := range rules {
		body := r.assemble()
		if len(r.tests) > 0 { // they have replaced the call's number in the accumulator
			body = append(body, loadNumber)
		}
		for _, number := range slices.Sorted(maps.Keys(Numbers(r.calls))) {
			program = append(append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: uint8(len(body))}), body...)
		}
	}
	raw, err := bpf.Assemble(append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}))
	code, _ := binary.Append(nil, binary.LittleEndian, raw) // its fields have fixed sizes, as in struct sock_filter
	return hex.EncodeToString(code), err
}

// assemble returns code that stops the call, or leaves by its end if a test fails.
func (r Rule) assemble() (code []bpf.Instruction) {
	const argsOffset = 16 // each has 8 bytes, with the low half first on both processors
	for i, t := range r.tests {
		rest := 3*(len(r.tests)-i-1) + 1 // the later tests, and the answer
		code = append(code, bpf.LoadAbsolute{Off: argsOffset + 8*t.arg, Size: 4}, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: t.mask},
			bpf.JumpIf{Cond: t.passes, Val: t.value, SkipFalse: uint8(rest)})
	}
	return append(code, bpf.RetConstant{Val: r.action})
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
