// Package wire carries JSON-RPC for the MCP SDK where its own transports trust
// the peer too much: it bounds messages, survives noise, never blocks past a
// deadline, keeps results as they were written, and knows whether a call was sent.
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
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func tooLarge(limit int) error {
	return fmt.Errorf("the message is too large: the limit is %d bytes", limit)
}

// A Stream is a transport with one message on each line. A line that is too
// long, or is no message, costs at most the call that it belongs to. The SDK's own
// transports end the session at either, and their writes ignore a deadline.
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
	// OnClose, if set, is called at each Close, and should unblock In and Out.
	OnClose func()
}

// Connect starts reading.
func (s Stream) Connect(context.Context) (sdk.Connection, error) {
	// Close must unblock Read. A pipe allows that, and standard input does not.
	pipe, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, s.In)
		feed.CloseWithError(err)
	}()
	c := &streamConn{Stream: s, lines: bufio.NewReaderSize(pipe, 64<<10), writing: make(chan struct{}, 1)}
	c.open, c.cancel = context.WithCancel(context.Background())
	context.AfterFunc(c.open, func() { pipe.Close() })
	return c, nil
}

type streamConn struct {
	Stream
	lines   *bufio.Reader
	writing chan struct{}   // held during a write
	pending sync.Map        // when serving, for each call's id a channel that its answer closes
	open    context.Context // ends with Close
	cancel  context.CancelFunc
}

func (c *streamConn) SessionID() string { return "" }

func (c *streamConn) Close() error {
	c.cancel()
	if c.OnClose != nil {
		c.OnClose()
	}
	return nil
}

// Read needs no context, since the SDK ends its one reader by Close.
func (c *streamConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, long, err := readLine(c.lines, c.Limit)
		if c.open.Err() != nil {
			return nil, io.EOF
		}
		msg := c.decode(bytes.TrimSpace(line), long)
		// A subscription has no end to wait for.
		if call, ok := msg.(*jsonrpc.Request); ok && c.Serving && call.IsCall() && call.Method != "subscriptions/listen" {
			c.pending.Store(call.ID, make(chan struct{}))
		}
		if msg != nil {
			return msg, nil // the pipe gives err again at the next read
		}
		if err != nil {
			c.drain()
			return nil, err
		}
	}
}

// drainTime bounds the wait for answers once a server's input has ended.
const drainTime = 10 * time.Second

// drain holds back the end of the input, at which the SDK drops the calls in
// progress, so that requests piped in from a file get their answers.
func (c *streamConn) drain() {
	ctx, cancel := context.WithTimeout(c.open, drainTime)
	defer cancel()
	for _, answered := range c.pending.Range {
		select {
		case <-answered.(chan struct{}):
		case <-ctx.Done():
		}
	}
}

func (c *streamConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	err = c.writeLine(ctx, data)
	if answer, ok := msg.(*jsonrpc.Response); ok {
		if answered, ok := c.pending.LoadAndDelete(answer.ID); ok {
			close(answered.(chan struct{}))
		}
	}
	return err
}

// writeLine returns when ctx ends even if the peer has stopped reading. A line
// that was begun is still finished, so that the next one stands alone.
func (c *streamConn) writeLine(ctx context.Context, data []byte) error {
	turn, done := c.writing, make(chan error, 1)
	for {
		select {
		case turn <- struct{}{}:
			turn = nil
			notTaken := sending(ctx)
			go func() {
				n, err := c.Out.Write(append(data, '\n'))
				if n == 0 {
					notTaken()
				}
				<-c.writing
				done <- err
			}()
		case err := <-done:
			return err
		case <-c.open.Done():
			return io.ErrClosedPipe
		case <-ctx.Done():
			return ctx.Err()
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

// decode returns the message that a line stands for, or nil. For a client, a reply that
// is too long stands for a failure of its call, which would otherwise wait for its deadline.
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
