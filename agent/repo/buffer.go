package repo

import "fmt"

// A head keeps the start of a stream.
type head struct {
	limit int
	data  []byte
	cut   bool
}

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.limit-len(h.data))
	h.data, h.cut = append(h.data, p[:n]...), h.cut || n < len(p)
	return len(p), nil
}

// An ends keeps half bytes from each end of a stream.
type ends struct {
	half       int
	head, tail []byte
	total      int
}

func (e *ends) Write(p []byte) (int, error) {
	n := min(len(p), e.half-len(e.head))
	e.head, e.tail = append(e.head, p[:n]...), append(e.tail, p[n:]...)
	if len(e.tail) > 2*e.half {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-e.half:]...)
	}
	e.total += len(p)
	return len(p), nil
}

func (e *ends) String() string {
	tail := e.tail[max(len(e.tail)-e.half, 0):]
	if missing := e.total - len(e.head) - len(tail); missing > 0 {
		return fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", e.head, missing, tail)
	}
	return string(e.head) + string(tail)
}
