package rlimit

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// signalSupervisor sends it every signal, by each way that there is.
const signalSupervisor = `
import contextlib, ctypes, fcntl, signal
def by_pipe(n):
    r, w = os.pipe()
    try:
        fcntl.fcntl(r, fcntl.F_SETOWN, boss); fcntl.fcntl(r, fcntl.F_SETSIG, n); fcntl.fcntl(r, fcntl.F_SETFL, os.O_ASYNC)
        os.write(w, b'x')
    finally:
        os.close(r); os.close(w)
libc = ctypes.CDLL(None)
pidfd = libc.syscall(434, boss, 0)
for n in range(65):
    with contextlib.suppress(OSError): os.kill(boss, n)
    with contextlib.suppress(OSError): by_pipe(n)
    libc.sigqueue(boss, n, None)
    libc.syscall(424, pidfd, n, None, 0)
`

// overdraw passes a memory limit of 64 MiB in a way that only the watchdog sees.
const overdraw = `import mmap, time
m = mmap.mmap(-1, 96 << 20)
for _ in range(96): m.write(bytes(1 << 20))
`

func TestSupervisorIsOutOfReach(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Server) {
		box := open(t, s, sandbox.Config{Limits: sandbox.Limits{Memory: 64 << 20}})
		expect(t, box, "import os, resource\nboss = os.getppid()", "")
		for _, source := range []string{
			"open(f'/proc/{boss}/mem', 'rb')",
			"open(f'/proc/{boss}/environ', 'rb')",
			"os.readlink(f'/proc/{boss}/fd/1')",
			"open(f'/proc/{boss}/fd/1', 'wb')",
			"resource.prlimit(boss, resource.RLIMIT_NOFILE, (0, 0))",
			"os.setpriority(os.PRIO_PROCESS, boss, 19)",
			"os.sched_setaffinity(boss, [0])",
			"os.sched_setscheduler(boss, os.SCHED_IDLE, os.sched_param(0))",
			"open('f', 'w').close(); os.chmod('f', 0o4755)",
		} {
			expect(t, box, source, "PermissionError")
		}
		for _, name := range []string{"oom_score_adj", "autogroup", "timerslack_ns"} {
			expect(t, box, "open(f'/proc/{boss}/"+name+"', 'w')", "Errno")
		}
		guards := box.Info().Guards
		if slices.Contains(guards, sandbox.GuardSignals) {
			expect(t, box, signalSupervisor, "")
		}
		if slices.Contains(guards, sandbox.GuardPIDs) { // a flood of a signal that it caught would starve it
			expect(t, box, "int(open('/proc/1/status').read().split('SigCgt:')[1].split()[0], 16) & 0x7fffffff", "0")
		}
		expect(t, box, overdraw+"time.sleep(30)", "memory limit of 64 MiB")
		expect(t, box, "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, []), boss > 0", "(set(), True)")
	})
}

// falseSpare tells the supervisor that an orphan, which runs work, is the spare.
const falseSpare = `
import os, signal, sys, threading, time
frame, boss = sys._getframe(), os.getppid()
while not hasattr(frame.f_locals.get('self'), 'channel'): frame = frame.f_back
channel = frame.f_locals['self'].channel
r, w = os.pipe()
if os.fork() == 0:
    try:
        if os.fork() == 0:
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            while os.getppid() != boss: time.sleep(0.01)
            os.write(channel, b'P' + os.getpid().to_bytes(4, 'big') + bytes(4))
            open('began', 'w')
            exec(work)
            time.sleep(4)
            open('survived', 'w')
    finally:
        os._exit(0)
os.close(w); os.read(r, 1)
`

func TestSupervisorLimitsAFalseSpare(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Server) {
		for _, work := range []string{
			overdraw,
			"for _ in range(12): threading.Thread(target=time.sleep, args=[10]).start()",
		} {
			box := open(t, s, sandbox.Config{Limits: sandbox.Limits{Memory: 64 << 20, Processes: 10}})
			if _, err := box.Exec(t.Context(), sandbox.Code{Source: "work = '''" + work + "'''" + falseSpare}); err != nil {
				t.Fatal(err)
			}
			_, began := sandbox.ReadFile(t.Context(), box, "began", 1)
			if _, err := sandbox.ReadFile(t.Context(), box, "survived", 1); began != nil || !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s\nwas not stopped: %v, %v", work, began, err)
			}
		}
	})
}

// slowSpare passes a disk limit of 8 MiB just before each later step's spare is
// made, and lingers so that the watchdog sees it first. The thread makes the
// worker use os.fork, which runs the hook.
const slowSpare = `
import os, threading, time
worker = os.getpid()
def fill():
    if os.getpid() != worker: return
    for name in 'abc':
        with open(name, 'wb') as f: os.posix_fallocate(f.fileno(), 0, 4 << 20)
    time.sleep(0.05)
os.register_at_fork(before=fill)
threading.Thread(target=time.sleep, args=[100]).start()
`

func TestLimitPassedBeforeTheSpareIsNamed(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Server) {
		var r sandbox.Result
		for range 20 { // the supervisor's wait is short, and a busy machine may outlast it
			box := open(t, s, sandbox.Config{Limits: sandbox.Limits{Disk: 8 << 20}})
			expect(t, box, slowSpare, "")
			var err error
			r, err = box.Exec(t.Context(), sandbox.Code{Source: "time.sleep(5)"})
			if err != nil {
				t.Fatal(err)
			}
			if r.Status == sandbox.Killed && r.Variables == sandbox.RolledBack {
				expect(t, box, "worker > 0", "True")
				return
			}
		}
		t.Errorf("got %+v, want a killed step that is rolled back", r)
	})
}

// forgeCalls writes count calls of the given size to the worker's pipe, and reads no answer.
const forgeCalls = `
import os, sys, time
frame = sys._getframe()
while not hasattr(frame.f_locals.get('self'), 'channel'): frame = frame.f_back
worker = frame.f_locals['self']
for i in range(count):
    body = i.to_bytes(4, 'big') + b'{"name": "hang", "args": {}}'.ljust(size)
    os.write(worker.channel, b'C' + worker.host.step.to_bytes(4, 'big') + len(body).to_bytes(4, 'big') + body)
time.sleep(10)
`

func TestSupervisorBoundsForgedCalls(t *testing.T) {
	hang := sandbox.Func{Name: "hang", Parallel: true, Call: func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	eachMode(t, func(t *testing.T, s *Server) {
		box := open(t, s, sandbox.Config{})
		for _, flood := range []string{"count, size = 65, 0", "count, size = 2, 17 << 20"} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			r, err := box.Exec(ctx, sandbox.Code{Source: flood + forgeCalls, Funcs: []sandbox.Func{hang}})
			cancel()
			if err != nil || !strings.Contains(r.Error, "own descriptors") {
				t.Errorf("%s: Exec = %+v, %v", flood, r, err)
			}
			expect(t, box, "6 * 7", "42")
		}
	})
}
