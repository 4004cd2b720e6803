package session

import (
	"bytes"
	"cmp"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/panics"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

const (
	// maxBehind is how much output can wait for a slow writer.
	maxBehind = 4 << 20
	// maxWrite bounds one Write, which cannot be taken back when Exec has to return.
	maxWrite = 32 << 10
	// lineWait is how long the start of a line waits for its end, which print writes apart.
	lineWait = 50 * time.Millisecond
	// writeWait is the least that Exec waits for a writer to catch up, and then the most
	// that it waits for a Write under way.
	writeWait = 500 * time.Millisecond
)

// A tap holds the stream of the running step, if that has one. Its lock keeps the
// stream and the step's Result to the same output.
type tap struct {
	mu     sync.Mutex
	stream *stream
}

// addOutput takes what the worker has written. It never waits for a caller's writer.
func (s *Session) addOutput(data []byte) {
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	_, _ = s.screen.Write(data) // its buffer does not fail
	if s.tap.stream != nil {
		s.tap.stream.add(data)
	}
}

// takeOutput returns the output since it was last taken, and adds no more to the stream.
func (s *Session) takeOutput() (output string, dropped int64) {
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	s.tap.stream = nil
	_ = s.screen.Flush()
	return s.output.Take()
}

// startStream copies output to w, from what was written since the last step on. It
// returns nil if w is.
func (s *Session) startStream(w io.Writer) *stream {
	if w == nil {
		return nil
	}
	out := &stream{w: w, behind: clip.Ends(maxBehind), wake: make(chan struct{}, 1), ended: make(chan struct{}), done: make(chan struct{})}
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	_ = s.screen.Flush()
	out.add([]byte(s.output.String()))
	s.tap.stream = out
	go out.run()
	return out
}

// endStream lets the caller's writer catch up, in the time that the step has left.
func (st *step) endStream() {
	out := st.stream
	st.stream = nil
	left := time.Until(st.due)
	if st.interrupted {
		left = 0
	} else if st.exit == nil { // it is suspended, and its clock stopped
		left = st.left
	}
	close(out.ended)
	if out.doneWithin(writeWait) {
		return
	}
	select {
	case <-out.done:
	case <-time.After(left - writeWait):
	case <-st.ctx.Done():
	case <-st.session.life.Done():
	}
	out.stopped.Store(true)
	out.doneWithin(writeWait)
}

// A stream feeds a caller's writer from a goroutine of its own, since the one that
// receives output serves all jobs, and the step's own keeps the time.
type stream struct {
	w       io.Writer
	behind  *clip.Buffer
	wake    chan struct{} // behind has grown
	ended   chan struct{} // closed when it will grow no more
	done    chan struct{} // closed when run has returned
	stopped atomic.Bool   // no further Write may begin

	lines lines // belongs to run
}

func (s *stream) add(data []byte) {
	if len(data) > 0 && !s.stopped.Load() {
		_, _ = s.behind.Write(data) // it does not fail
		notify(s.wake)
	}
}

func (s *stream) doneWithin(d time.Duration) bool {
	select {
	case <-s.done:
		return true
	case <-time.After(d):
		return false
	}
}

func (s *stream) run() {
	defer close(s.done)
	var overdue <-chan time.Time // for the start of a line
	for !s.stopped.Load() {
		select {
		case <-s.wake:
			text, _ := s.behind.Take()
			whole := s.lines.add(text)
			if whole != "" || overdue == nil {
				overdue = time.After(lineWait)
			}
			s.write(whole)
		case <-overdue:
			overdue = nil
			s.write(s.lines.start())
		case <-s.ended:
			text, _ := s.behind.Take()
			s.write(s.lines.add(text) + s.lines.rest())
			return
		}
	}
}

// write passes text on in pieces, which end with a line where they can.
func (s *stream) write(text string) {
	for data := []byte(text); len(data) > 0 && !s.stopped.Load(); {
		n := len(data)
		if n > maxWrite {
			n = bytes.LastIndexByte(data[:maxWrite], '\n') + 1
			n = cmp.Or(n, len(clip.WholeRunes(data[:maxWrite])))
		}
		if writeSafely(s.w, data[:n]) != nil {
			s.stopped.Store(true)
		}
		data = data[n:]
	}
}

// writeSafely recovers, since on this goroutine the writer's owner could not.
func writeSafely(w io.Writer, data []byte) (err error) {
	defer panics.Recover(&err)
	_, err = w.Write(data)
	return err
}

// lines renders output a line at a time. A [terminal.Writer] would hold a screenful
// back, in case that is redrawn.
type lines struct {
	held  string // of a line that has not ended
	begun bool   // an earlier part of that line has been given out
}

// add returns the lines that text completes.
func (l *lines) add(text string) string {
	l.held += text
	if len(l.held)-strings.LastIndexByte(l.held, '\n') > maxWrite {
		return l.take(len(clip.WholeRunes([]byte(l.held))))
	}
	return l.take(strings.LastIndexByte(l.held, '\n') + 1)
}

// start returns the unfinished line, unless that is being redrawn.
func (l *lines) start() string {
	if strings.ContainsAny(l.held, "\r\b\x1b") {
		return ""
	}
	return l.take(len(clip.WholeRunes([]byte(l.held))))
}

// rest returns all that is held.
func (l *lines) rest() string { return l.take(len(l.held)) }

func (l *lines) take(n int) string {
	raw := l.held[:n]
	l.held = strings.Clone(l.held[n:])
	text := terminal.Render(raw)
	if text == "" {
		return ""
	}
	// What has been given out cannot be drawn over, so the new state gets a line of its own.
	if first, _, _ := strings.Cut(raw, "\n"); l.begun && text[0] != '\n' && strings.Contains(strings.TrimRight(first, "\r"), "\r") {
		text = "\n" + text
	}
	l.begun = !strings.HasSuffix(text, "\n")
	return text
}
