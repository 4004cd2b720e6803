// Package readline reads lines after a prompt, with a cursor and a history on a terminal.
package readline

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/agentsmith/agentsmith/internal/wait"
)

// A Reader shows a prompt and returns a line, [ErrInterrupted] or [io.EOF].
type Reader func(ctx context.Context, prompt string) (string, error)

// ErrInterrupted reports that Ctrl-C has dropped a line.
var ErrInterrupted = errors.New("interrupted")

// New returns a reader of keys that lasts until ctx ends, and shows its prompts on
// screen. Unless both are a terminal there is no editing, and a line may have up to
// limit bytes.
func New(ctx context.Context, keys, screen *os.File, limit int) Reader {
	in, out := int(keys.Fd()), int(screen.Fd())
	if !term.IsTerminal(in) || !term.IsTerminal(out) {
		return plainLines(keys, screen, limit)
	}
	e := newEditor(keys, screen)
	return func(_ context.Context, prompt string) (string, error) { // here Ctrl-C is a key, not a signal
		state, err := term.MakeRaw(in)
		if err != nil {
			return "", err
		}
		defer term.Restore(in, state) //nolint:errcheck // fails only if the terminal has gone
		if width, height, _ := term.GetSize(out); width > 0 {
			_ = e.terminal.SetSize(width, height)
		}
		return wait.Call(ctx, func() (string, error) { return e.line(prompt) })
	}
}

// plainLines reads in one goroutine throughout, so that an interruption loses no line.
func plainLines(keys io.Reader, screen io.Writer, limit int) Reader {
	lines, input := make(chan string), bufio.NewScanner(keys)
	go func() {
		defer close(lines)
		for input.Buffer(nil, limit); input.Scan(); {
			lines <- input.Text()
		}
	}()
	return func(ctx context.Context, prompt string) (string, error) {
		fmt.Fprint(screen, prompt)
		select {
		case <-ctx.Done():
			return "", ErrInterrupted
		case line, ok := <-lines:
			if !ok {
				return "", cmp.Or(input.Err(), io.EOF)
			}
			return line, nil
		}
	}
}

// An editor gives lines a cursor and a history.
type editor struct {
	keys io.Reader
	io.Writer
	terminal    *term.Terminal
	interrupted bool
}

func newEditor(keys io.Reader, screen io.Writer) *editor {
	e := &editor{keys: keys, Writer: screen}
	e.terminal = term.NewTerminal(e, "")
	e.terminal.AutoCompleteCallback = func(line string, pos int, key rune) (string, int, bool) {
		return line[:pos] + "    " + line[pos:], pos + 4, key == '\t'
	}
	return e
}

// Read turns Ctrl-C, which a Terminal takes for the end of its input, into the end of a line.
func (e *editor) Read(p []byte) (int, error) {
	n, err := e.keys.Read(p)
	if i := bytes.IndexByte(p[:n], 3); i >= 0 {
		p[i], n, e.interrupted = '\r', i+1, true
	}
	return n, err
}

func (e *editor) line(prompt string) (string, error) {
	e.terminal.SetPrompt(prompt)
	line, err := e.terminal.ReadLine()
	if e.interrupted {
		e.interrupted = false
		return "", ErrInterrupted
	}
	return line, err
}
