package main

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEditor(t *testing.T) {
	const up, left = "\x1b[A", "\x1b[D"
	e := newEditor(iotest.OneByteReader(strings.NewReader("13\r"+up+left+"2\r\té\rdropped\x03x\r\x04")), io.Discard)
	for _, want := range []struct {
		line string
		err  error
	}{{"13", nil}, {"123", nil}, {"    é", nil}, {"", errInterrupted}, {"x", nil}, {"", io.EOF}} {
		if line, err := e.line(">>> "); line != want.line || !errors.Is(err, want.err) {
			t.Errorf("line = %q, %v, want %q, %v", line, err, want.line, want.err)
		}
	}
}
