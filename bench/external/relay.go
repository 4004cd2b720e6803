package external

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/sandbox"
)

var (
	//go:embed python/relay.py
	relaySource string
	//go:embed python/relay_pipes.py
	pipesSource string
)

const (
	// maxRequest bounds the body of a request. The relay has the same bound.
	maxRequest = 32 << 20
	// defaultIdle is how long an agent may work between two requests.
	defaultIdle = 15 * time.Minute
	// stopTime is how long the relay has to stop the agent before all their processes are killed.
	stopTime = 5 * time.Second
	// forever replaces the sandbox's limit for one command, since the context bounds the agent.
	forever = 365 * 24 * time.Hour
)

// writeRelay puts the relay and the agent's command into the sandbox.
func (f file) writeRelay(ctx context.Context, box sandbox.Sandbox, at layout) error {
	for name, text := range map[string]string{"relay.py": relaySource, "relay_pipes.py": pipesSource, "command.sh": f.Command} {
		if err := sandbox.WriteFile(ctx, box, at.dir+"/relay/"+name, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// run runs the agent under the relay, whose requests p answers. It returns why the agent
// has ended, or nil if that has finished its work.
func (f file) run(ctx context.Context, box sandbox.Sandbox, python string, at layout, p *proxy) error {
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	requests, stdout := io.Pipe()
	stdin, responses := io.Pipe()
	// A relay that writes and does not read would otherwise keep both sides waiting.
	context.AfterFunc(running, func() { stdin.Close(); stdout.Close() })
	c := sandbox.Command{
		Args: []string{python, "-I", "-S", at.dir + "/relay/relay.py", at.dir + "/relay/command.sh"},
		Env:  at.env(), Stdin: stdin, Stdout: stdout, Timeout: forever,
	}
	for _, name := range sortedKeys(f.Env) {
		c.Env = append(c.Env, name+"="+f.Env[name])
	}
	var result sandbox.Result
	exited := make(chan error, 1)
	go func() {
		var err error
		result, err = box.Run(running, c)
		stdout.Close()
		stdin.Close()
		exited <- err
	}()

	limit := cmp.Or(time.Duration(f.IdleSeconds)*time.Second, defaultIdle)
	errIdle := fmt.Errorf("it made no request for %v", limit)
	idle := time.AfterFunc(limit, func() { cancel(errIdle) })
	defer idle.Stop()
	halted := serve(requests, responses, func(path string, body []byte) (response, error) {
		idle.Stop()
		defer idle.Reset(limit)
		return p.answer(ctx, path, body)
	})
	responses.Close()
	requests.Close()
	idle.Reset(stopTime)
	broken := <-exited

	switch {
	case halted != nil && !errors.Is(halted, errGarbled):
		return halted
	case ctx.Err() != nil:
		return loop.StopFor(ctx, agent.StopCanceled, ctx.Err())
	case halted != nil:
		return p.blame(agent.StopExit, halted.Error())
	case broken != nil && running.Err() != nil:
		return p.blame(agent.StopTime, errIdle.Error()+lastWords(result))
	case broken != nil:
		return loop.Stop(agent.StopSandbox, broken)
	case result.Status != sandbox.OK:
		return p.blame(agent.StopExit, strings.TrimSuffix(result.Error, ".")+lastWords(result))
	case len(p.steps) == 0:
		return p.blame(agent.StopExit, "it exited with status 0"+lastWords(result))
	}
	return nil
}

// lastWords returns the end of what an agent has printed, where the cause of its end is.
func lastWords(r sandbox.Result) string {
	text := strings.Join(strings.Fields(r.Stderr), " ")
	if text == "" {
		return ""
	}
	return "; its output ends with: " + strings.ToValidUTF8(text[max(len(text)-300, 0):], "")
}

// errGarbled is the agent's doing, or its model's: both can write to the relay's output.
var errGarbled = errors.New("its relay sent something other than a request")

// serve answers the relay's requests until they end, or until answer fails.
func serve(requests io.Reader, responses io.Writer, answer func(path string, body []byte) (response, error)) error {
	in := bufio.NewReader(requests)
	for {
		head, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var path string
		var size int
		if _, bad := fmt.Sscanf(string(head), "%s %d\n", &path, &size); err != nil || bad != nil || size < 0 || size > maxRequest {
			return errGarbled
		}
		body := make([]byte, size)
		if _, err := io.ReadFull(in, body); err != nil {
			return nil // the relay has ended, and its status says why
		}
		r, err := answer(clip.Line(path, 200), body)
		if err != nil {
			return err
		}
		// If this fails the relay has ended, as the next read finds.
		fmt.Fprintf(responses, "%d %s %d\n%s", r.status, r.contentType, len(r.body), r.body)
	}
}
