// Package child runs a server as a child process, and ends it together with
// the processes that it started.
package child

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// grace is how long a process gets at each stage of ending.
const grace = 2 * time.Second

// A Process is a running server. Read and Write use its standard streams.
type Process struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	stdout  *os.File
	stderr  clip.Buffer
	running context.Context // ends when the process has, and its group is killed
	stop    sync.Once
}

// Start runs a program with env and the basics of this process's environment.
func Start(name string, args []string, env map[string]string, dir string) (*Process, error) {
	cmd := exec.Command(lookIn(env["PATH"], name), args...)
	p := &Process{cmd: cmd, stderr: clip.Buffer{Tail: 2 << 10}}
	cmd.Env, cmd.Dir, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = environ(env), dir, &p.stderr, grace/2, ownGroup()
	// This is not StdoutPipe, since Wait closes that while the last reply may be unread.
	stdout, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd.Stdout, p.stdout = out, stdout

	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		stdout.Close()
		return nil, err
	}
	return p, nil
}

// run starts the process, and when that has ended, ends what it left behind.
func (p *Process) run(started chan<- error) {
	runtime.LockOSThread() // Linux ends the child when the thread that started it ends
	defer runtime.UnlockOSThread()
	var exited context.CancelFunc
	p.running, exited = context.WithCancel(context.Background())
	defer exited()
	var err error
	p.stdin, err = p.cmd.StdinPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	started <- err
	if err != nil {
		return
	}
	_ = p.cmd.Wait() // the state is read in gone
	killGroup(p.cmd.Process)
	// A process that has left the group may hold the pipe open for ever.
	_ = p.stdout.SetReadDeadline(time.Now().Add(grace))
}

func (p *Process) Read(b []byte) (int, error) {
	n, err := p.stdout.Read(b)
	if err != nil {
		err = p.gone("output")
	}
	return n, err
}

func (p *Process) Write(b []byte) (int, error) {
	n, err := p.stdin.Write(b)
	if err != nil {
		err = p.gone("input")
	}
	return n, err
}

// An EndedError reports that a process can no longer be spoken to.
type EndedError struct{ how string }

func (e *EndedError) Error() string { return "the server " + e.how }

// gone explains why a stream has failed. A dying process closes its streams a moment
// before its exit status is known, hence the wait.
func (p *Process) gone(stream string) error {
	if wait.For(p.running, 2*grace) {
		return &EndedError{"closed its " + stream}
	}
	return &EndedError{fmt.Sprintf("ended (%v)", p.cmd.ProcessState)}
}

// Stop closes the process's input, then asks it to end, then kills it. It
// returns when the process has ended.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.stdin.Close()
		if wait.For(p.running, grace) {
			interruptGroup(p.cmd.Process)
		}
		if wait.For(p.running, grace) {
			killGroup(p.cmd.Process)
		}
		<-p.running.Done()
		p.stdout.Close()
	})
}

// Stderr returns the last lines that the process wrote to standard error.
func (p *Process) Stderr() string {
	data := bytes.TrimSpace(p.stderr.Bytes())
	if p.stderr.Cut() { // drop the broken first word, which could be the end of a secret
		data = data[bytes.IndexAny(data, " \n")+1:]
	}
	return strings.ToValidUTF8(string(data), "\uFFFD")
}
