package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// stopTime is how long an interrupted job may take to end before the supervisor
// is taken for dead. An honest one kills the job after a second.
const stopTime = 30 * time.Second

var errSilent = errors.New("the supervisor does not answer")

// A job is a step or a command in progress. [Session.deliver] writes to its channels
// and atomic fields. The rest belongs to the goroutine that called Exec or Run.
type job struct {
	session *Session
	id      uint32
	frames  chan frame
	acks    chan struct{}

	calls, callBytes atomic.Int64 // unanswered
	ended            atomic.Bool  // Done has come, though other frames may be ahead of it
	traffic          traffic      // guarded by the session's mutex
	hasResult        bool         // in which a caller will see that; guarded likewise

	ctx        context.Context
	limit      time.Duration
	start, due time.Time
	timer      *time.Timer // fires when due

	interrupted bool
	err         error // why it was interrupted, or nil if its time was up
}

// begin sends the frame that starts a job. The caller must finish the job.
func (s *Session) begin(ctx context.Context, kind byte, request []byte, timeout time.Duration) *job {
	j := &job{session: s, frames: make(chan frame, backlog), acks: make(chan struct{}, 1), ctx: ctx}
	j.start, j.limit = time.Now(), cmp.Or(timeout, s.plan.Config.Limits.Time)
	j.due, j.timer = j.start.Add(j.limit), time.NewTimer(j.limit)
	s.mu.Lock()
	j.id = s.nextID
	j.hasResult = kind == kindExec || kind == kindRun
	if j.hasResult {
		j.traffic = s.network.takeIdle()
	}
	s.jobs[j.id] = j
	s.nextID = max(s.nextID+1, 1) // 0 is for the start alone, even when the count wraps round
	s.mu.Unlock()
	j.send(kind, request)
	return j
}

func (j *job) finish() {
	j.timer.Stop()
	j.session.mu.Lock()
	defer j.session.mu.Unlock()
	delete(j.session.jobs, j.id)
}

func (j *job) send(kind byte, body []byte) { j.session.send(frame{kind, j.id, body}) }

// admit accounts for a frame, and reports whether an honest supervisor could have sent it.
func (j *job) admit(f frame) bool {
	switch f.kind {
	case kindCall:
		if j.calls.Add(1) > maxCalls || j.callBytes.Add(int64(len(f.body))) > maxBody {
			return false
		}
	case kindDone:
		j.ended.Store(true)
	}
	return len(j.frames) < backlog
}

// next returns the job's next frame. When its time or its context ends, next
// interrupts the job and goes on waiting, since the session is of use again only
// once the job has ended. An error means that the session is of no further use.
func (j *job) next() (frame, error) {
	for {
		var cancelled <-chan struct{}
		if !j.interrupted {
			cancelled = j.ctx.Done()
		}
		select {
		case f := <-j.frames:
			return f, nil
		case <-j.session.life.Done():
			return frame{}, errors.Join(j.err, j.session.broken())
		case <-cancelled:
			j.interrupt(j.ctx.Err())
		case <-j.timer.C:
			if j.interrupted {
				j.session.end(errSilent)
			}
			j.interrupt(nil)
		}
	}
}

// interrupt asks the supervisor to end the job, because of err or else of time.
// The first cause is the one that is reported.
func (j *job) interrupt(err error) {
	if !j.interrupted {
		j.interrupted, j.err = true, err
		j.send(kindInterrupt, nil)
		j.allow(stopTime)
	}
}

// allow sets the time that the job has left.
func (j *job) allow(left time.Duration) {
	j.due = time.Now().Add(left)
	j.timer.Reset(left)
}

// An exit is the body of a Done frame: the supervisor's account of how a job ended.
type exit struct {
	Reason    string // why it was stopped, if it was
	Code      int    // an exit status, or a signal negated
	Variables sandbox.Variables
}

func parseExit(body []byte) (e exit) {
	if json.Unmarshal(body, &e) != nil {
		return exit{Reason: "protocol", Variables: sandbox.Lost}
	}
	return e
}

// explain words for a model why the job was stopped. The subject is "step" or
// "command".
func (j *job) explain(subject string, e exit) (sandbox.Status, string) {
	stopped, limits := "The "+subject+" was stopped", j.session.plan.Config.Limits
	switch e.Reason {
	case "interrupted":
		if j.interrupted && j.err == nil {
			return sandbox.TimedOut, fmt.Sprintf("TimeoutError: the %s timed out after %v.", subject, j.limit)
		}
		return sandbox.Killed, stopped + " because it was cancelled."
	case "memory":
		return sandbox.OutOfMemory, fmt.Sprintf("MemoryError: the %s was stopped at the sandbox's memory limit of %s.", subject, size(limits.Memory))
	case "processes":
		return sandbox.Killed, fmt.Sprintf("%s at the sandbox's limit of %d processes and threads.", stopped, limits.Processes)
	case "disk":
		return sandbox.Killed, fmt.Sprintf("%s at the sandbox's disk limit of %s. Delete files before writing more.", stopped, size(limits.Disk))
	case "died":
		if e.Code < 0 {
			return sandbox.Killed, "Python was killed by " + signalName(-e.Code) + "."
		}
		return sandbox.Killed, fmt.Sprintf("Python exited with status %d before the step ended.", e.Code)
	}
	return sandbox.Killed, stopped + " because it wrote to the sandbox's own descriptors."
}

// signalName uses Linux's numbers, whatever the host is.
func signalName(n int) string {
	names := map[int]string{
		1: "SIGHUP", 2: "SIGINT", 4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL",
		11: "SIGSEGV, a segmentation fault", 13: "SIGPIPE", 14: "SIGALRM", 15: "SIGTERM",
		25: "SIGXFSZ, for a file larger than the disk limit", 31: "SIGSYS",
	}
	if name, ok := names[n]; ok {
		return fmt.Sprintf("signal %d (%s)", n, name)
	}
	return fmt.Sprintf("signal %d", n)
}

func size(bytes int64) string {
	if bytes%(1<<20) != 0 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}
