// Package gather turns many small writes into an occasional bounded text, for a display
// that is to follow a stream without being flooded by it.
package gather

import (
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// A Writer passes on what it is given after a delay, together with all that follows
// meanwhile. It is safe for concurrent use.
type Writer struct {
	delay time.Duration
	send  func(string)

	mu      sync.Mutex
	held    *clip.Buffer
	timer   *time.Timer // nil while nothing is held
	stopped bool
}

// New returns a Writer that calls send from another goroutine, with the head and tail
// of a text that is longer than limit.
func New(delay time.Duration, limit int, send func(string)) *Writer {
	return &Writer{delay: delay, send: send, held: clip.Ends(limit)}
}

// Write implements [io.Writer]. It does not fail.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer == nil && !w.stopped {
		w.timer = time.AfterFunc(w.delay, w.flush)
	}
	return w.held.Write(p)
}

func (w *Writer) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = nil
	if text, _ := w.held.Take(); text != "" && !w.stopped {
		w.send(text)
	}
}

// Stop drops what is held. When it returns, send is not running and is not called again.
func (w *Writer) Stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	if w.timer != nil {
		w.timer.Stop()
	}
}
