package main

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
)

// A lineReader shows a prompt and returns a line, errInterrupted or io.EOF.
type lineReader func(ctx context.Context, prompt string) (string, error)

var errInterrupted = errors.New("interrupted")

// newLineReader reads standard input until ctx ends, with editing on a terminal.
func newLineReader(ctx context.Context) lineReader {
	in, out := int(os.Stdin.Fd()), int(os.Stderr.Fd())
	if !term.IsTerminal(in) || !term.IsTerminal(out) {
		return plainLines()
	}
	e := newEditor(os.Stdin, os.Stderr)
	return func(_ context.Context, prompt string) (string, error) { // here Ctrl-C is a key, not a signal
		state, err := term.MakeRaw(in)
		if err != nil {
			return "", err
		}
		defer term.Restore(in, state) //nolint:errcheck // fails only if the terminal has gone
		if width, height, _ := term.GetSize(out); width > 0 {
			_ = e.terminal.SetSize(width, height)
		}
		return untilDone(ctx, func() (string, error) { return e.line(prompt) })
	}
}

func plainLines() lineReader {
	lines, input := make(chan string), bufio.NewScanner(os.Stdin)
	go func() {
		defer close(lines)
		for input.Buffer(nil, maxProgram); input.Scan(); {
			lines <- input.Text()
		}
	}()
	return func(ctx context.Context, prompt string) (string, error) {
		fmt.Fprint(os.Stderr, prompt)
		select {
		case <-ctx.Done():
			return "", errInterrupted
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
		return "", errInterrupted
	}
	return line, err
}
