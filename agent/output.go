package agent

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Of one block or call, OnOutput gets liveBytes as they come, and then only the last
// lateBytes. A loop can print gigabytes, which no client of a service is to be sent.
const (
	liveBytes = 256 << 10
	lateBytes = 32 << 10
)

// A liveOutput passes what a block or a call prints to [Hooks.OnOutput] while it runs.
// It is nil if nobody listens.
type liveOutput struct {
	hook func(string) error // fails if it panics, which aborts the run

	mu      sync.Mutex
	sent    int
	midLine bool
	late    clip.Buffer
	ended   bool
	err     error // of the hook
}

func (e *execution) newLiveOutput(ctx context.Context) *liveOutput {
	if e.Hooks.OnOutput == nil || e.rebuilding {
		return nil
	}
	hook := func(output string) error {
		panicked := e.hook(func() error { e.Hooks.OnOutput(ctx, output); return nil })
		e.mu.Lock()
		defer e.mu.Unlock()
		e.aborted = cmp.Or(e.aborted, panicked)
		return panicked
	}
	return &liveOutput{hook: hook, late: clip.Buffer{Tail: lateBytes}}
}

// writer keeps a nil o from becoming an interface that is not.
func (o *liveOutput) writer() io.Writer {
	if o == nil {
		return nil
	}
	return o
}

func (o *liveOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.ended:
		return 0, errStepOver
	case o.sent >= liveBytes:
		return o.late.Write(p)
	}
	o.send(string(p))
	return len(p), o.err
}

func (o *liveOutput) send(text string) {
	if text != "" && o.err == nil {
		o.sent, o.midLine = o.sent+len(text), !strings.HasSuffix(text, "\n")
		o.err = o.hook(text)
	}
}

// end passes on what was held back. When it returns the hook is not running, and will
// not be called again, even by an executor or a tool that goes on writing.
func (o *liveOutput) end() {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = true
	late, _ := o.late.Take()
	o.send(late)
}

// rest returns the part of a block's description that the hook has yet to get. That is
// all of it if the executor does not stream. o must have ended.
func (o *liveOutput) rest(unit string, result sandbox.Result) string {
	if o == nil || o.sent == 0 {
		return describe(unit, result)
	}
	if o.err != nil {
		return ""
	}
	result.Output = ""
	text := describe(unit, result)
	if o.midLine && text != "" {
		return "\n" + text
	}
	return text
}
