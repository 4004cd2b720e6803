package clip

import (
	"fmt"
	"sync"
	"unicode/utf8"
)

// A Buffer is a writer that keeps a bounded part of a stream of any length. It
// is safe for concurrent use.
type Buffer struct {
	// Head and Tail are the numbers of bytes kept from each end.
	Head, Tail int
	// Err, if set, is the error of a write that does not fit. That stops the
	// producer, for a reader who has no use for a part. Without it, Write never
	// fails, so that a process is not killed for being talkative.
	Err error

	mu         sync.Mutex
	head, tail []byte
	total      int64
}

// Ends returns a buffer that keeps limit bytes, half from each end.
func Ends(limit int) *Buffer { return &Buffer{Head: limit / 2, Tail: limit - limit/2} }

// Write implements [io.Writer].
func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += int64(len(p))
	if b.Err != nil && b.cut() {
		return 0, b.Err
	}
	n := min(len(p), b.Head-len(b.head))
	b.head = append(b.head, p[:n]...)
	b.tail = append(b.tail, p[n:]...)
	// Trimming only at twice the size keeps many small writes linear in time.
	if len(b.tail)/2 > b.Tail {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-b.Tail:]...)
	}
	return len(p), nil
}

// Cut reports whether more was written than fits.
func (b *Buffer) Cut() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cut()
}

func (b *Buffer) cut() bool { return b.total > int64(b.Head+b.Tail) }

// Bytes returns exactly the bytes that were kept, with nothing to mark a gap.
// They are valid until the next write.
func (b *Buffer) Bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append(b.head[:len(b.head):len(b.head)], b.end()...)
}

func (b *Buffer) end() []byte { return b.tail[max(len(b.tail)-b.Tail, 0):] }

// String returns what was kept, for a reader: cut between characters, with a
// line in the gap that says how much is missing.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, _ := b.text()
	return text
}

// Take empties the buffer. It returns what [Buffer.String] would have, and the
// number of bytes that are missing from that.
func (b *Buffer) Take() (text string, dropped int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, dropped = b.text()
	b.head, b.tail, b.total = nil, nil, 0
	return text, dropped
}

func (b *Buffer) text() (text string, dropped int64) {
	head, tail := b.head, b.end()
	if !b.cut() {
		return string(head) + string(tail), 0
	}
	for i := 1; i < utf8.UTFMax && len(tail) > 0 && !utf8.RuneStart(tail[0]); i++ {
		tail = tail[1:]
	}
	head = WholeRunes(head)
	dropped = b.total - int64(len(head)+len(tail))
	return fmt.Sprintf(gapFormat, head, dropped, tail), dropped
}
