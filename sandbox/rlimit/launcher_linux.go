package rlimit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox/internal/guest"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// A launcher is the Python process that forks supervisors. It ends them, clears
// up and exits when its control socket closes, as that does if this program dies.
type launcher struct {
	system  *system
	modules []string // the top-level ones that it has preloaded
	control *net.UnixConn
	process *os.Process
	exited  chan struct{}
	freeing chan struct{} // a slot for each folder whose blocks are being freed
}

const (
	// A supervisor that has not gone so long after its input ended is killed.
	stopGrace = 2 * time.Second
	// Removing a sandbox's files may take so long.
	cleanUpTime = 2 * time.Minute
)

// startLauncher returns once the launcher has imported the modules to preload.
func startLauncher(ctx context.Context, python *interpreter, preload []string) (*launcher, error) {
	// A packet keeps each request together with the descriptor that it carries.
	control, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	stderr := clip.Ends(4 << 10)
	cmd := exec.Command(python.path, guest.Args(guest.Launcher, preload...)...)
	// Every sandbox is a fork of this process, so it gets nothing of the host's environment.
	cmd.Env = []string{
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG=C.UTF-8",
		"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1", // for preloaded modules
	}
	cmd.Dir, cmd.Stdin, cmd.Stderr = "/", bytes.NewReader(python.supervisor), stderr
	// Supervisors inherit the standard error, and could keep Wait from returning.
	cmd.ExtraFiles, cmd.WaitDelay = []*os.File{theirs}, 100*time.Millisecond
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal and its Ctrl-C
	err = cmd.Start()
	theirs.Close() // or the launcher's death would not end the read below
	if err != nil {
		control.Close()
		return nil, fmt.Errorf("rlimit: %w", err)
	}
	l := &launcher{control: control, process: cmd.Process, exited: make(chan struct{}), freeing: make(chan struct{}, 16)}
	go func() {
		_ = cmd.Wait() // its standard error says more
		close(l.exited)
	}()
	l.system = surveySystem(python) // while Python starts

	stop := context.AfterFunc(ctx, func() { control.Close() })
	ready := make([]byte, 64<<10)
	n, err := control.Read(ready)
	if stop() && err == nil {
		l.modules = strings.Fields(strings.TrimPrefix(string(ready[:n]), "ready"))
		return l, nil
	}
	if ctx.Err() != nil {
		_ = l.process.Kill() // it has forked nothing yet
	}
	l.close()
	return nil, cmp.Or(ctx.Err(), fmt.Errorf("rlimit: %s did not start: %s", python.path, clip.Middle(stderr.String(), 1000)))
}

// close returns once the launcher has cleared up after all its sandboxes.
func (l *launcher) close() {
	l.control.Close()
	if !closedWithin(l.exited, cleanUpTime) {
		_ = l.process.Kill()
		<-l.exited
	}
}

// open has the launcher fork a supervisor, and starts the session with that.
func (l *launcher) open(ctx context.Context, p *plan) (*session.Session, error) {
	conn, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	request := fmt.Appendf(nil, "open %d %s", p.cloneFlags, p.Folder)
	_, _, err = l.control.WriteMsgUnix(request, unix.UnixRights(int(theirs.Fd())), nil)
	theirs.Close() // or the output would never end
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the fork server has stopped: %w", err)
	}
	// The launcher holds the other end until the sandbox's processes and files are
	// gone, so the end of the output says that they are.
	stop := func(ended <-chan struct{}) error {
		defer conn.Close()
		defer l.pin(p.Folder)()
		_ = conn.CloseWrite() // fails only if the other side has gone
		if !closedWithin(ended, stopGrace) {
			_, _ = l.control.Write([]byte("kill " + p.Folder))
			if !closedWithin(ended, cleanUpTime) {
				return errors.New("rlimit: the sandbox's processes have not ended")
			}
		}
		return os.RemoveAll(p.Folder) // already gone, unless the launcher has died
	}
	// The standard error is the launcher's, which all its sandboxes share, so it explains nothing.
	return session.Start(ctx, session.Transport{In: conn, Out: conn, Stderr: new(clip.Buffer), Stop: stop}, p.Plan)
}

// resident returns the launcher's memory in bytes, or 0 if it has gone.
func (l *launcher) resident() int64 {
	var size, pages int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", l.process.Pid))
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	return pages * int64(os.Getpagesize())
}

// pin holds a sandbox's directories open, so that removing them takes away their
// names at once and release frees their blocks in the background. Freeing can wait
// milliseconds for the disk, as under ext4's discard option, and in the launcher
// that would hold up every other sandbox.
func (l *launcher) pin(folder string) (release func()) {
	var held []int
	for _, name := range []string{"/work", "/home", "/tmp"} {
		if fd, err := unix.Open(folder+name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
			held = append(held, fd)
		}
	}
	return func() {
		l.freeing <- struct{}{}
		go func() {
			for _, fd := range held {
				unix.Close(fd)
			}
			<-l.freeing
		}()
	}
}

// socketPair returns our end as a connection, on which Close interrupts a read.
func socketPair(kind int) (ours *net.UnixConn, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	file, theirs := os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "host")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

func closedWithin(c <-chan struct{}, d time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(d):
		return false
	}
}
