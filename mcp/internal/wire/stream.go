// Package wire carries JSON-RPC for the MCP SDK where its own transports trust
// the peer too much: it bounds messages, survives noise, never blocks past a
// deadline, and keeps results as they were written.
package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrTooLarge reports a message past the limit.
var ErrTooLarge = errors.New("the message is too large")

func tooLarge(limit int) error {
	return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}

// A Stream is a transport with one message on each line. A line that is too
// long, or is no message, costs at most the call that it belongs to.
type Stream struct {
	In  io.Reader
	Out io.Writer
	// Limit is the most bytes in a line.
	Limit int
	// Serving makes the stream answer a bad line with an error, as a server must,
	// and wait a little at the end of its input for the calls in progress.
	Serving bool
	// OnSkip is told of each bad line.
	OnSkip func(cause error, line string)
	// OnClose, if set, is called once, and should unblock In and Out.
	OnClose func()
}

// Connect starts reading.
func (s Stream) Connect(context.Context) (sdk.Connection, error) {
	c := &streamConn{
		Stream: s, incoming: make(chan jsonrpc.Message), closed: make(chan struct{}),
		writing: make(chan struct{}, 1), answered: make(chan struct{}, 1),
	}
	go func() {
		c.readErr = c.readAll()
		c.drain()
		close(c.incoming)
	}()
	return c, nil
}

type streamConn struct {
	Stream
	incoming chan jsonrpc.Message
	readErr  error         // set before incoming is closed
	writing  chan struct{} // held during a write
	closed   chan struct{}
	once     sync.Once
	pending  sync.Map      // when serving, the ids of the calls not yet answered
	answered chan struct{} // signals a removal from pending
}

func (c *streamConn) SessionID() string { return "" }

func (c *streamConn) Close() error {
	c.once.Do(func() {
		close(c.closed)
		if c.OnClose != nil {
			c.OnClose()
		}
	})
	return nil
}

func (c *streamConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg, ok := <-c.incoming:
		if !ok {
			return nil, c.readErr
		}
		return msg, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *streamConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	defer c.noteAnswer(msg)
	return c.writeLine(ctx, data)
}

// writeLine returns when ctx ends even if the peer has stopped reading. A line
// that was begun is still finished, so that the next one stands alone.
func (c *streamConn) writeLine(ctx context.Context, data []byte) error {
	turn, done := c.writing, make(chan error, 1)
	for {
		select {
		case turn <- struct{}{}:
			turn = nil
			go func() {
				_, err := c.Out.Write(append(data, '\n'))
				<-c.writing
				done <- err
			}()
		case err := <-done:
			return err
		case <-c.closed:
			return io.ErrClosedPipe
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *streamConn) readAll() error {
	in := bufio.NewReaderSize(c.In, 64<<10)
	for {
		line, long, err := readLine(in, c.Limit)
		if msg := c.decode(bytes.TrimSpace(line), long); msg != nil {
			c.noteCall(msg)
			select {
			case c.incoming <- msg:
			case <-c.closed:
				return io.EOF
			}
		}
		if err != nil {
			return err
		}
	}
}

// edge is how much is kept of each end of a line that is too long.
const edge = 128

// readLine returns the next line or, if that is too long, its two ends.
func readLine(in *bufio.Reader, limit int) (line []byte, long bool, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = in.ReadSlice('\n')
		line = append(line, part...)
		long = long || len(line) > limit
		if long && len(line) > 2*edge {
			line = append(line[:edge], line[len(line)-edge:]...)
		}
	}
	return line, long, err
}

// messageID finds an id that stands before or after the bulk of a message.
var messageID = regexp.MustCompile(`^\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(\d+|"[\w-]*")|` +
	`"id"\s*:\s*(\d+|"[\w-]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}$`)

// decode returns the message that a line stands for, or nil.
func (c *streamConn) decode(line []byte, long bool) jsonrpc.Message {
	if len(line) == 0 {
		return nil
	}
	id, fault := "null", tooLarge(c.Limit)
	if !long {
		// Text printed without a newline sticks to the front of the next message.
		for _, start := range []int{0, bytes.Index(line, []byte(`{"jsonrpc"`))} {
			if msg, err := jsonrpc.DecodeMessage(line[max(start, 0):]); err == nil {
				return msg
			}
		}
		fault = errors.New("the line is not a JSON-RPC message")
	} else if m := messageID.FindSubmatch(line); m != nil {
		id = string(m[1]) + string(m[2])
	}
	c.OnSkip(fault, string(line))
	text, _ := json.Marshal(fault.Error()) // a string always encodes
	refusal := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, jsonrpc.CodeParseError, text)
	if c.Serving {
		_ = c.writeLine(context.Background(), refusal) // a peer that has gone is noticed by the next read
		return nil
	}
	if msg, err := jsonrpc.DecodeMessage(refusal); err == nil {
		return &jsonrpc.Response{ID: msg.(*jsonrpc.Response).ID, Error: fault}
	}
	return nil
}
