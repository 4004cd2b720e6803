package wire

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Capture receives a result as the peer wrote it. The SDK decodes objects
// into maps, which forget the order of their keys.
type Capture struct {
	method string

	mu     sync.Mutex
	result json.RawMessage
}

type captureKey struct{}

// WithCapture returns a context in which a call of method, made through a
// [Tap], leaves its result in the Capture.
func WithCapture(ctx context.Context, method string) (context.Context, *Capture) {
	c := &Capture{method: method}
	return context.WithValue(ctx, captureKey{}, c), c
}

// Result returns the last result, or nil.
func (c *Capture) Result() json.RawMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.result
}

// A Tap is a transport that fills Captures.
type Tap struct{ sdk.Transport }

// Connect connects the transport beneath.
func (t Tap) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &tapConn{Connection: conn}, nil
}

type tapConn struct {
	sdk.Connection
	waiting sync.Map // jsonrpc.ID to *Capture
}

func (c *tapConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	capture, _ := ctx.Value(captureKey{}).(*Capture)
	if req, ok := msg.(*jsonrpc.Request); ok && capture != nil && req.Method == capture.method {
		c.waiting.Store(req.ID, capture)
		context.AfterFunc(ctx, func() { c.waiting.Delete(req.ID) })
	}
	return c.Connection.Write(ctx, msg)
}

func (c *tapConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	if resp, ok := msg.(*jsonrpc.Response); ok {
		if waiting, ok := c.waiting.LoadAndDelete(resp.ID); ok {
			capture := waiting.(*Capture)
			capture.mu.Lock()
			defer capture.mu.Unlock()
			capture.result = resp.Result
		}
	}
	return msg, err
}
