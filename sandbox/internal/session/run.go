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

	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Run implements [sandbox.Commander].
func (s *Session) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	if err := s.usable(ctx); err != nil {
		return sandbox.Result{}, err
	}
	if len(cmd.Args) == 0 {
		return sandbox.Result{}, errors.New("sandbox: the command has no Args")
	}
	if err := checkEnv(cmd.Env); err != nil {
		return sandbox.Result{}, err
	}
	request, refusal := s.encodeCommand(cmd)
	if refusal != "" { // as often the model's doing as the caller's
		return sandbox.Result{Status: sandbox.Failed, ExitCode: 126, Error: refusal}, nil
	}

	j, start, limit := s.begin(), time.Now(), cmp.Or(cmd.Timeout, s.config.Limits.Time)
	defer s.finish(j)
	s.out.send(kindRun, j.id, request)
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if cmd.Stdin != nil {
		go s.feed(running, cancel, j, cmd.Stdin)
	}
	c := s.newClock(running, j, limit)
	defer c.timer.Stop()
	result, err := s.collect(c, cmd, limit)
	if err != nil && ctx.Err() == nil && running.Err() != nil {
		err = context.Cause(running)
	}
	result.Duration = time.Since(start)
	return result, err
}

func (s *Session) encodeCommand(cmd sandbox.Command) (request []byte, refusal string) {
	options, dir := "", cmd.Dir
	if cmd.Merge {
		options += "m"
	}
	if cmd.Stdin != nil {
		options += "i"
	}
	if !path.IsAbs(dir) {
		dir = path.Join(s.info.Workspace, dir)
	}
	fields := slices.Concat([]string{options, dir, strconv.Itoa(len(cmd.Args))}, cmd.Args, s.config.CommandEnv, cmd.Env)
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
// It outlives the command only while it is blocked in Read.
func (s *Session) feed(running context.Context, fail context.CancelCauseFunc, j *job, stdin io.Reader) {
	chunk := make([]byte, chunkSize)
	for running.Err() == nil {
		n, err := stdin.Read(chunk)
		if n > 0 {
			s.out.send(kindStdin, j.id, chunk[:n])
			select {
			case <-j.acks:
			case <-running.Done():
			}
		}
		if err == io.EOF {
			s.out.send(kindStdin, j.id, nil)
			return
		}
		if err != nil {
			fail(fmt.Errorf("sandbox: reading the command's input: %w", err))
		}
	}
}

func (s *Session) collect(c *clock, cmd sandbox.Command, limit time.Duration) (result sandbox.Result, err error) {
	stdout, stderr := Buffer{Limit: s.config.Limits.Output}, Buffer{Limit: s.config.Limits.Output}
	defer func() {
		var dropped int64
		result.Output, result.Dropped = stdout.Take()
		result.Stderr, dropped = stderr.Take()
		result.Dropped += dropped
	}()
	sink, errSink := cmd.Stdout, io.Writer(&stderr)
	if sink == nil {
		sink = &stdout
	}
	if cmd.Render {
		screen, errScreen := terminal.NewWriter(sink), terminal.NewWriter(errSink)
		sink, errSink = screen, errScreen
		defer func() { err = cmp.Or(err, screen.Flush(), errScreen.Flush()) }()
	}
	var sinkErr error
	for {
		f, err := c.next()
		if err != nil {
			return sandbox.Result{Status: sandbox.Killed}, err
		}
		switch {
		case f.kind == kindDone:
			return s.commandResult(parseEnding(f.body), c.timedOut, limit), cmp.Or(sinkErr, c.err)
		case f.kind == kindStderr:
			_, _ = errSink.Write(f.body)
		case sinkErr == nil:
			if _, sinkErr = sink.Write(f.body); sinkErr != nil {
				c.interrupt(sinkErr)
			}
		}
		s.out.send(kindAck, c.job.id, nil)
	}
}

func (s *Session) commandResult(e ending, timedOut bool, limit time.Duration) sandbox.Result {
	result := sandbox.Result{Status: sandbox.OK, ExitCode: e.Code}
	if e.Code < 0 {
		result.ExitCode = 128 - e.Code
	}
	switch {
	case e.Reason != "":
		result.Status, result.Error = e.explain("command", timedOut, limit, s.config.Limits)
	case e.Code < 0:
		result.Status, result.Error = sandbox.Killed, "The command was killed by "+signalName(-e.Code)+"."
	case e.Code > 0:
		result.Status, result.Error = sandbox.Failed, fmt.Sprintf("The command exited with status %d.", e.Code)
	}
	return result
}
