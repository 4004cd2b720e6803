package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Run implements [sandbox.Commander].
func (s *Session) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	if err := cmp.Or(s.broken(), ctx.Err(), checkEnv(cmd.Env)); err != nil {
		return sandbox.Result{}, err
	}
	if len(cmd.Args) == 0 {
		return sandbox.Result{}, errors.New("sandbox: the command has no Args")
	}
	request, refusal := s.encodeCommand(cmd)
	if refusal != "" { // as often the model's doing as the caller's
		return sandbox.Result{Status: sandbox.Failed, ExitCode: 126, Error: refusal}, nil
	}

	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	j := s.begin(running, kindRun, request, cmd.Timeout)
	if cmd.Stdin != nil {
		go j.feed(cmd.Stdin, cancel)
	}
	stdout, stderr := clip.Ends(s.plan.Config.Limits.Output), clip.Ends(s.plan.Config.Limits.Output)
	result, err := j.collect(cmp.Or(cmd.Stdout, io.Writer(stdout)), stderr, cmd.Render)
	j.finish() // first, so that later traffic goes to another job
	j.reportTraffic(&result)
	if err != nil && ctx.Err() == nil && running.Err() != nil {
		err = context.Cause(running) // the input could not be read
	}
	var dropped int64
	result.Output, result.Dropped = stdout.Take()
	result.Stderr, dropped = stderr.Take()
	result.Dropped += dropped
	result.Duration = time.Since(j.start)
	return result, err
}

// encodeCommand returns the body of a Run frame, or else why there can be none.
// It is not JSON, since arguments and paths need not be UTF-8.
func (s *Session) encodeCommand(cmd sandbox.Command) (request []byte, refusal string) {
	dir := cmd.Dir
	if !path.IsAbs(dir) {
		dir = path.Join(s.plan.Info.Workspace, dir)
	}
	head := []string{strconv.FormatBool(cmd.Merge), strconv.FormatBool(cmd.Stdin != nil), dir, strconv.Itoa(len(cmd.Args))}
	fields := slices.Concat(head, cmd.Args, s.plan.Config.CommandEnv, cmd.Env)
	text := strings.Join(fields, "\x00")
	if strings.Count(text, "\x00") >= len(fields) {
		return nil, "The command contains a NUL byte."
	}
	if len(text) > maxBody {
		return nil, "The command is longer than " + size(maxBody) + "."
	}
	return []byte(text), ""
}

// feed sends a command's input, each chunk once the one before has been taken.
// It outlives the command only while it is blocked in Read. It has a goroutine of
// its own, so it touches only the fields that never change.
func (j *job) feed(stdin io.Reader, fail context.CancelCauseFunc) {
	chunk := make([]byte, chunkSize)
	for j.ctx.Err() == nil {
		n, err := stdin.Read(chunk)
		if n > 0 {
			j.send(kindStdin, chunk[:n])
			select {
			case <-j.acks:
			case <-j.ctx.Done():
			}
		}
		if err == io.EOF {
			j.send(kindStdin, nil)
			return
		}
		if err != nil {
			fail(fmt.Errorf("sandbox: reading the command's input: %w", err))
		}
	}
}

// collect copies a command's output until it is done.
func (j *job) collect(stdout, stderr io.Writer, render bool) (_ sandbox.Result, err error) {
	if render {
		screen, errScreen := terminal.NewWriter(stdout), terminal.NewWriter(stderr)
		stdout, stderr = screen, errScreen
		defer func() { err = cmp.Or(err, screen.Flush(), errScreen.Flush()) }()
	}
	var writeErr error
	for {
		f, err := j.next()
		if err != nil {
			return sandbox.Result{Status: sandbox.Killed}, err
		}
		switch {
		case f.kind == kindDone:
			return j.commandResult(parseExit(f.body)), cmp.Or(writeErr, j.err)
		case f.kind == kindStderr:
			_, _ = stderr.Write(f.body) // its buffer does not fail
		case writeErr == nil:
			_, writeErr = stdout.Write(f.body)
			if writeErr != nil {
				j.interrupt(writeErr)
			}
		}
		// The Ack follows the write, so that a slow writer slows the program.
		j.send(kindAck, nil)
	}
}

func (j *job) commandResult(e exit) sandbox.Result {
	result := sandbox.Result{Status: sandbox.OK, ExitCode: e.Code}
	if e.Code < 0 {
		result.ExitCode = 128 - e.Code // as a shell reports a signal
	}
	switch {
	case e.Reason != "":
		result.Status, result.Error = j.explain("command", e)
	case e.Code < 0:
		result.Status, result.Error = sandbox.Killed, "The command was killed by "+signalName(-e.Code)+"."
	case e.Code > 0:
		result.Status, result.Error = sandbox.Failed, fmt.Sprintf("The command exited with status %d.", e.Code)
	}
	return result
}
