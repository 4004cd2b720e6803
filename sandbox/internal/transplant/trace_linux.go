//go:build amd64 || arm64

package transplant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

var errEnded = errors.New("the process has ended")

// A tracee is a process that this thread has stopped.
type tracee struct {
	pid     int
	process *os.Process // whose signals cannot reach a later process of that id
	unwatch func() bool
	ended   bool
	// entry holds its registers as it entered sigwait.
	entry registers
	// rseq is where the kernel writes the processor's number, if the C library has asked for it.
	rseq struct {
		address         uint64
		size, signature uint32
		_               uint64
	}
}

// attach stops p as it enters sigwait. One that is in there already leaves and enters again.
func attach(ctx context.Context, p Process) (*tracee, error) {
	pid, err := p.find()
	if err != nil {
		return nil, err
	}
	t := &tracee{pid: pid}
	if err := t.ptrace(unix.PTRACE_SEIZE, 0, nil); errors.Is(err, unix.ESRCH) {
		return nil, errEnded
	} else if err != nil {
		return nil, fmt.Errorf("this host does not allow ptrace (%w): %w", err, errors.ErrUnsupported)
	}
	t.process, _ = os.FindProcess(pid) // on Unix it does not fail
	t.unwatch = func() bool { return true }
	err = t.ptrace(unix.PTRACE_INTERRUPT, 0, nil)
	if err == nil && p.is(pid) { // still, now that the id cannot pass to another
		t.unwatch = context.AfterFunc(ctx, func() { _ = t.process.Kill() })
		err = t.awaitSleep()
	} else {
		_, _ = t.wait()
		err = errEnded
	}
	if err != nil {
		t.detach()
		return nil, err
	}
	return t, nil
}

// find returns p's id on the host.
func (p Process) find() (int, error) {
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", p.Parent))
	if _, statErr := os.Stat("/proc/thread-self/children"); err != nil && statErr != nil {
		return 0, fmt.Errorf("this kernel does not list a process's children: %w", errors.ErrUnsupported)
	}
	for field := range strings.FieldsSeq(string(children)) {
		if pid, _ := strconv.Atoi(field); p.is(pid) {
			return pid, nil
		}
	}
	return 0, errEnded
}

// is reports whether p has that id on the host.
func (p Process) is(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, ids, _ := strings.Cut(string(status), "\nNSpid:")
	ids, _, _ = strings.Cut(ids, "\n")
	return strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", p.Parent)) && strings.HasSuffix(ids, fmt.Sprintf("\t%d", p.PID))
}

func (t *tracee) awaitSleep() error {
	if _, err := t.wait(); err != nil {
		return err
	}
	if err := unix.PtraceSetOptions(t.pid, unix.PTRACE_O_TRACESYSGOOD); err != nil {
		return err
	}
	for {
		info, err := t.step()
		if err != nil {
			return err
		}
		if info.op == unix.PTRACE_SYSCALL_INFO_ENTRY && info.value == unix.SYS_RT_SIGTIMEDWAIT {
			return unix.PtraceGetRegs(t.pid, &t.entry)
		}
	}
}

// A callInfo is the start of the kernel's struct ptrace_syscall_info.
type callInfo struct {
	op    uint8
	_     [23]byte
	value int64 // the call's number as it begins, and its result as it ends
}

// step runs the process to the next beginning or end of a system call.
func (t *tracee) step() (info callInfo, err error) {
	for info.op == unix.PTRACE_SYSCALL_INFO_NONE {
		if err := unix.PtraceSyscall(t.pid, 0); err != nil {
			return info, errEnded
		}
		status, err := t.wait()
		if err != nil {
			return info, err
		}
		if signal := status.StopSignal(); signal&^0x80 != unix.SIGTRAP { // it blocks all that can be blocked
			return info, fmt.Errorf("the process got the signal %q", signal)
		}
		if err := t.ptrace(unix.PTRACE_GET_SYSCALL_INFO, unsafe.Sizeof(info), unsafe.Pointer(&info)); err != nil {
			return info, err
		}
	}
	return info, nil
}

// wait returns once the process has stopped or ended.
func (t *tracee) wait() (status unix.WaitStatus, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(t.pid, &status, unix.WALL, nil)
	}
	if err != nil || !status.Stopped() {
		t.ended = true
		return status, errEnded
	}
	return status, nil
}

// takeOver ends the process's sleep, so that it can make other calls.
func (t *tracee) takeOver() error {
	if err := t.process.Signal(unix.SIGUSR1); err != nil {
		return err
	}
	if _, err := t.step(); err != nil {
		return err
	}
	// The kernel kills a process whose area for restartable sequences is not as it left it.
	_ = t.ptrace(unix.PTRACE_GET_RSEQ_CONFIGURATION, unsafe.Sizeof(t.rseq), unsafe.Pointer(&t.rseq)) // an older one does not mind
	const unregister = 1
	return t.callRseq(unregister)
}

func (t *tracee) callRseq(flags uint64) (err error) {
	if t.rseq.address != 0 {
		_, err = t.call(unix.SYS_RSEQ, t.rseq.address, uint64(t.rseq.size), flags, uint64(t.rseq.signature))
	}
	return err
}

// call has the process make a system call, with the instruction by which it entered sigwait.
func (t *tracee) call(number uint64, args ...uint64) (uint64, error) {
	var all [6]uint64
	copy(all[:], args)
	r := rewound(t.entry, number)
	setArguments(&r, all)
	if err := unix.PtraceSetRegs(t.pid, &r); err != nil {
		return 0, err
	}
	if _, err := t.step(); err != nil {
		return 0, err
	}
	info, err := t.step()
	if err == nil && info.value < 0 {
		err = unix.Errno(-info.value)
	}
	return uint64(info.value), err
}

// resumeAs leaves the process about to make the call that original has entered.
func (t *tracee) resumeAs(original *tracee) error {
	if err := t.callRseq(0); err != nil {
		return err
	}
	const floatingPoint = 2 // NT_PRFPREG
	var floats [1024]byte
	vector := unix.Iovec{Base: &floats[0], Len: uint64(len(floats))}
	r := rewound(original.entry, unix.SYS_RT_SIGTIMEDWAIT)
	return errors.Join(
		original.ptrace(unix.PTRACE_GETREGSET, floatingPoint, unsafe.Pointer(&vector)),
		t.ptrace(unix.PTRACE_SETREGSET, floatingPoint, unsafe.Pointer(&vector)),
		unix.PtraceSetRegs(t.pid, &r))
}

// detach lets the process go on. Its parent hears of its end only after the tracer has.
func (t *tracee) detach() {
	t.unwatch()
	for !t.ended && unix.PtraceDetach(t.pid) != nil {
		_, _ = t.wait() // it is being killed
	}
	_ = t.process.Release()
}

func (t *tracee) ptrace(request int, address uintptr, data unsafe.Pointer) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t.pid), address, uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

type registers = unix.PtraceRegs
