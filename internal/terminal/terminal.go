// Package terminal turns what a program writes for a terminal into the lines
// that a person would see there: without colours, and with a progress bar in
// its last state only.
package terminal

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// These bound what is held back in case it is redrawn.
const (
	maxRows = 100
	maxLine = 16 << 10
)

// A Writer passes lines on once they have scrolled out of the cursor's reach.
// Text without control codes stays as it is, byte for byte. A Writer is safe for
// concurrent use.
type Writer struct {
	mu      sync.Mutex
	out     io.Writer
	pending []byte   // the start of an escape sequence or of a character
	rows    [][]byte // never empty
	row     int
	col     int          // in bytes
	done    bytes.Buffer // out of the cursor's reach, and yet to be passed on
}

// NewWriter returns a Writer that writes to out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out, rows: [][]byte{nil}} }

// Render returns text as a terminal would show it.
func Render(text string) string {
	var b strings.Builder
	w := NewWriter(&b)
	_, _ = io.WriteString(w, text) // a Builder does not fail
	_ = w.Flush()
	return b.String()
}

// These match a whole escape sequence, and the start of one. A string, such as a
// window's title, must end on its line. A terminal's own state machine would let one
// that is never closed swallow all later output.
var (
	escape      = regexp.MustCompile(`^\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_][^\a\x1b\n]*(?:\a|\x1b\\)|[ -/]+[0-~]|[0-OQ-Z\\^a-~])`)
	escapeStart = regexp.MustCompile(`^\x1b(?:\[[0-?]*[ -/]*|[\]P_][^\a\x1b\n]*\x1b?|[ -/]*)$`)
)

// maxEscape bounds the wait for the end of a sequence, after which it counts as text.
const maxEscape = 2048

// Write implements [io.Writer]. How a stream is cut into writes makes no difference.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	rest := append(w.pending, p...) //nolint:gocritic // pending is set from rest below
	for len(rest) > 0 {
		n := w.take(rest)
		if n == 0 {
			break
		}
		rest = rest[n:]
	}
	w.pending = bytes.Clone(rest)
	_, err := w.done.WriteTo(w.out)
	return len(p), err
}

// Flush passes on all that is held back, and starts with an empty screen.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !bytes.HasPrefix(w.pending, []byte{'\x1b'}) {
		w.put(w.pending)
	}
	w.pending = nil
	w.clear()
	_, err := w.done.WriteTo(w.out)
	return err
}

// take acts on the start of data. It returns the bytes used, or 0 for want of more.
func (w *Writer) take(data []byte) int {
	switch data[0] {
	case '\n':
		w.down()
	case '\r':
		w.col = 0
	case '\b':
		_, size := utf8.DecodeLastRune(w.rows[w.row][:w.col])
		w.col -= size
	case '\a':
	case '\x1b':
		head := data[:min(len(data), maxEscape)]
		if sequence := escape.Find(head); sequence != nil {
			w.control(sequence)
			return len(sequence)
		}
		if len(data) < maxEscape && escapeStart.Match(head) {
			return 0
		}
	default:
		n := bytes.IndexAny(data, "\n\r\b\a\x1b")
		if n < 0 {
			n = len(clip.WholeRunes(data))
		}
		w.put(data[:n])
		return n
	}
	return 1
}

// put writes text over as many characters at the cursor.
func (w *Writer) put(text []byte) {
	line := w.rows[w.row]
	var kept []byte
	if w.col < len(line) {
		kept = bytes.Clone(line[w.col+offset(line[w.col:], utf8.RuneCount(text)):])
	}
	w.rows[w.row] = append(append(line[:w.col], text...), kept...)
	w.col += len(text)
	if len(w.rows[w.row]) > maxLine {
		w.clear()
	}
}

// offset returns where the nth character of line starts, or the line's length.
func offset(line []byte, n int) (at int) {
	for ; n > 0 && at < len(line); n-- {
		_, size := utf8.DecodeRune(line[at:])
		at += size
	}
	return at
}

// down moves to the next row. On a full screen the top row scrolls out, and lends
// its memory to the new one.
func (w *Writer) down() {
	w.row, w.col = w.row+1, 0
	if w.row < len(w.rows) {
		return
	}
	var fresh []byte
	if len(w.rows) == maxRows {
		w.done.Write(append(w.rows[0], '\n'))
		fresh, w.rows, w.row = w.rows[0][:0], w.rows[1:], w.row-1
	}
	w.rows = append(w.rows, fresh)
}

// control follows the sequences with which bars and spinners redraw. Those that
// would wipe the screen are ignored, or a model would lose earlier output.
func (w *Writer) control(sequence []byte) {
	if sequence[1] != '[' {
		return
	}
	n, _ := strconv.Atoi(string(sequence[2 : len(sequence)-1]))
	line := w.rows[w.row]
	switch sequence[len(sequence)-1] {
	case 'A', 'F': // up
		w.row, w.col = max(w.row-max(n, 1), 0), 0
	case 'B', 'E': // down, but to no row that was not written
		w.row, w.col = w.row+min(max(n, 1), len(w.rows)-1-w.row), 0
	case 'D': // left
		w.col = offset(line, utf8.RuneCount(line[:w.col])-max(n, 1))
	case 'G': // to a column
		w.col = offset(line, n-1)
	case 'J': // erase below
		if n == 0 {
			w.rows = append(w.rows[:w.row], line[:w.col])
		}
	case 'K': // erase in the line
		if n > 0 {
			w.col = 0
		}
		w.rows[w.row] = line[:w.col]
	}
}

// clear takes all rows off the screen, to be passed on.
func (w *Writer) clear() {
	w.done.Write(bytes.Join(w.rows, []byte{'\n'}))
	w.rows, w.row, w.col = [][]byte{nil}, 0, 0
}
