package readline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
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
	}{{"13", nil}, {"123", nil}, {"    é", nil}, {"", ErrInterrupted}, {"x", nil}, {"", io.EOF}} {
		if line, err := e.line(">>> "); line != want.line || !errors.Is(err, want.err) {
			t.Errorf("line = %q, %v, want %q, %v", line, err, want.line, want.err)
		}
	}
}

func ExampleNew() {
	keys, typist, _ := os.Pipe()
	fmt.Fprintln(typist, "6 * 7")
	typist.Close()
	read := New(context.Background(), keys, os.Stdout, 100)
	fmt.Println(read(context.Background(), ">>> "))
	// Output: >>> 6 * 7 <nil>
}
