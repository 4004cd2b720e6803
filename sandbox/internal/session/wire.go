package session

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"
)

// The kinds of frame, as in the supervisor's wire.py.
const (
	kindSpec      = 'S'
	kindExec      = 'X'
	kindAnswer    = 'A'
	kindRun       = 'R'
	kindStdin     = 'I'
	kindInterrupt = 'Q'
	kindAck       = 'K'
	kindReady     = 'Y'
	kindFailed    = 'F'
	kindOutput    = 'O'
	kindStderr    = 'E'
	kindCall      = 'C'
	kindReport    = 'V'
	kindDone      = 'D'
)

const (
	headerSize = 9
	maxBody    = 32 << 20
	chunkSize  = 64 << 10
)

type frame struct {
	kind byte
	job  uint32
	body []byte
}

func (f frame) appendTo(b []byte) []byte {
	b = append(b, f.kind)
	b = binary.BigEndian.AppendUint32(b, f.job)
	b = binary.BigEndian.AppendUint32(b, uint32(len(f.body)))
	return append(b, f.body...)
}

func readFrame(r io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	size := binary.BigEndian.Uint32(header[5:])
	if size > maxBody || header[0] < 'A' || header[0] > 'Z' {
		return frame{}, fmt.Errorf("unexpected output %q", header)
	}
	f := frame{header[0], binary.BigEndian.Uint32(header[1:]), make([]byte, size)}
	_, err := io.ReadFull(r, f.body)
	return f, err
}

// An outbox writes in the background, so that a supervisor that has stopped
// reading cannot keep a caller from its deadline.
type outbox struct {
	w       io.Writer
	mu      sync.Mutex
	pending []byte
	writing bool
	idle    sync.WaitGroup
	closed  bool
}

func (o *outbox) send(kind byte, job uint32, body []byte) {
	o.write(frame{kind, job, body}.appendTo(nil))
}

func (o *outbox) write(data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	o.pending = append(o.pending, data...)
	if !o.writing {
		o.writing = true
		o.idle.Go(o.flush)
	}
}

func (o *outbox) flush() {
	for {
		o.mu.Lock()
		data := o.pending
		o.pending, o.writing = nil, len(data) > 0
		o.mu.Unlock()
		if len(data) == 0 {
			return
		}
		_, _ = o.w.Write(data) // the reader sees a broken connection too
	}
}

// close drops what is unwritten.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending, o.closed = nil, true
}
