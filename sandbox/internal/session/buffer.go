package session

import (
	"fmt"
	"sync"
	"unicode/utf8"
)

// A Buffer keeps the head and the tail of a stream of any length. It is safe
// for concurrent use.
type Buffer struct {
	// Limit is the number of bytes kept.
	Limit int

	mu         sync.Mutex
	head, tail []byte
	total      int64
}

// Write never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += int64(len(p))
	n := min(len(p), b.Limit/2-len(b.head))
	b.head = append(b.head, p[:n]...)
	b.tail = append(b.tail, p[n:]...)
	if keep := b.Limit - b.Limit/2; len(b.tail)/2 > keep {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-keep:]...)
	}
	return len(p), nil
}

// Take empties the buffer. It returns what was kept, cut between characters,
// and the number of bytes that were not.
func (b *Buffer) Take() (text string, dropped int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, dropped = b.text()
	b.head, b.tail, b.total = nil, nil, 0
	return text, dropped
}

// String returns what has been kept.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, _ := b.text()
	return text
}

func (b *Buffer) text() (text string, dropped int64) {
	head, tail, total := b.head, b.tail, b.total
	if total <= int64(b.Limit) {
		return string(head) + string(tail), 0
	}
	tail = tail[len(tail)-(b.Limit-b.Limit/2):]
	for i := 1; i < utf8.UTFMax && len(tail) > 0 && !utf8.RuneStart(tail[0]); i++ {
		tail = tail[1:]
	}
	for i := len(head) - 1; i >= 0 && i > len(head)-utf8.UTFMax; i-- {
		if utf8.RuneStart(head[i]) {
			if !utf8.FullRune(head[i:]) {
				head = head[:i]
			}
			break
		}
	}
	dropped = total - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, dropped, tail), dropped
}
