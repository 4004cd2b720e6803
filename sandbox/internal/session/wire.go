package session

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// The kinds of frame. The package comment describes them, and the supervisor's
// wire.py has the same constants.
const (
	kindSpec      = 'S'
	kindExec      = 'X'
	kindAnswer    = 'A'
	kindRun       = 'R'
	kindStdin     = 'I'
	kindInterrupt = 'Q'
	kindPause     = 'W'
	kindContinue  = 'G'
	kindPrepare   = 'Z'
	kindFreeze    = 'B'
	kindThaw      = 'M'
	kindAck       = 'K'
	kindReady     = 'Y'
	kindFailed    = 'F'
	kindOutput    = 'O'
	kindStderr    = 'E'
	kindCall      = 'C'
	kindReport    = 'V'
	kindDone      = 'D'
	kindNetwork   = 'N'
)

const (
	headerSize = 9
	// maxBody bounds what one header can make the reader allocate.
	maxBody = 32 << 20
	// chunkSize is what a pipe holds by default.
	chunkSize = 64 << 10
	// maxCalls bounds a step's unanswered calls. Their bodies share one maxBody.
	maxCalls = 64
	// idSize is the length of the id with which a Call and its Answer begin.
	idSize = 4
	// backlog exceeds the frames that an honest supervisor sends for one job
	// unacknowledged. For a step they are its calls, Report and Done. For a command
	// they are fewer: a window of eight, what the pipes held at the end, and Done.
	backlog = maxCalls + 8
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
	// Plain text, such as a start-up message of an image's, reads as a huge size.
	size := binary.BigEndian.Uint32(header[5:])
	if size > maxBody || header[0] < 'A' || header[0] > 'Z' {
		return frame{}, fmt.Errorf("unexpected output %q", header)
	}
	f := frame{header[0], binary.BigEndian.Uint32(header[1:]), make([]byte, size)}
	_, err := io.ReadFull(r, f.body)
	return f, err
}

// encode returns the JSON of a body that is made of plain values.
func encode(body any) []byte {
	data, _ := json.Marshal(body) // plain values do not fail
	return data
}

// send queues a frame and never waits, so that a supervisor that has stopped
// reading cannot keep a caller from its deadline.
func (s *Session) send(f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsent = f.appendTo(s.unsent)
	notify(s.wake)
}

// notify leaves a signal in c, unless one is waiting there already.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// transmit writes what is queued, and drops what is left when the session ends.
func (s *Session) transmit() {
	for {
		select {
		case <-s.life.Done():
			return
		case <-s.wake:
		}
		s.mu.Lock()
		data := s.unsent
		s.unsent = nil
		s.mu.Unlock()
		_, _ = s.transport.In.Write(data) // receive sees a broken connection too
	}
}

// receive delivers frames until one is wrong or the output ends, which ends the
// session. It then drains the output, so that the supervisor is not held up in a
// write and the end of the output can tell that the sandbox has gone.
func (s *Session) receive(ended chan<- struct{}) {
	defer close(ended)
	r := bufio.NewReaderSize(s.transport.Out, 16<<10)
	for s.life.Err() == nil {
		if f, err := readFrame(r); err != nil {
			s.end(fmt.Errorf("the supervisor has stopped (%w)", err))
		} else {
			s.deliver(f)
		}
	}
	_, _ = io.Copy(io.Discard, r)
}

// deliver never waits for a job, so that a slow one cannot hold up the others.
func (s *Session) deliver(f frame) {
	s.mu.Lock()
	j := s.jobs[f.job]
	s.mu.Unlock()
	switch {
	case f.kind == kindFailed:
		s.end(errors.New(clip.Middle(string(f.body), 2000)))
	case f.kind == kindOutput && f.job == 0:
		s.addOutput(f.body)
	case f.kind == kindNetwork:
		s.network.deliver(s, f)
	case j == nil: // its caller has returned
	case f.kind == kindAck:
		notify(j.acks)
	case !j.admit(f):
		s.end(errors.New("the supervisor sent more than was asked for"))
	default:
		j.frames <- f
	}
}
