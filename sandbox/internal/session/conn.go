package session

import (
	"context"
	"io"
	"slices"
)

// The first byte of a Network frame. The supervisor's relay.py has the same constants.
const (
	opOpen  = 'o'
	opData  = 'd'
	opAck   = 'k'
	opClose = 'c'
)

const (
	// maxConns bounds a sandbox's connections. Further ones wait in the supervisor.
	maxConns = 128
	// window bounds the chunks of a connection that are unacknowledged, in each direction.
	window = 4
)

// A conn is a connection from inside the sandbox, carried in frames. One goroutine
// may read it while another writes.
type conn struct {
	ctx    context.Context
	cancel context.CancelFunc
	send   func(op byte, data []byte)

	chunks  chan []byte   // from the supervisor; an empty one is the last
	unacked chan struct{} // holds a token for each chunk on its way there

	unread []byte // the rest of a chunk
	ended  bool   // the last chunk has been read
}

func newConn(ctx context.Context, cancel context.CancelFunc, send func(byte, []byte)) *conn {
	return &conn{ctx: ctx, cancel: cancel, send: send, chunks: make(chan []byte, window), unacked: make(chan struct{}, window)}
}

// take acts on a frame, and reports whether it was in order. It never waits.
func (c *conn) take(op byte, data []byte) bool {
	switch op {
	case opData:
		select {
		case c.chunks <- data:
			return true
		default:
		}
	case opAck:
		select {
		case <-c.unacked:
			return true
		default:
		}
	case opClose:
		c.cancel()
		return true
	}
	return false
}

func (c *conn) Read(b []byte) (int, error) {
	if len(c.unread) == 0 && !c.ended {
		select {
		case c.unread = <-c.chunks:
			c.ended = len(c.unread) == 0
			c.send(opAck, nil)
		case <-c.ctx.Done():
			return 0, c.ctx.Err()
		}
	}
	if c.ended {
		return 0, io.EOF
	}
	n := copy(b, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *conn) Write(b []byte) (n int, err error) {
	for chunk := range slices.Chunk(b, chunkSize) {
		if err := c.writeChunk(chunk); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// CloseWrite gives the code the end of its input.
func (c *conn) CloseWrite() error { return c.writeChunk(nil) }

func (c *conn) writeChunk(chunk []byte) error {
	select {
	case c.unacked <- struct{}{}:
		c.send(opData, chunk)
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}
