package wire

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A capture receives the result of one method. The connection's reader fills it.
type capture struct {
	method string
	result atomic.Value // of json.RawMessage
}

type captureKey struct{}

// Result runs call, which is to call method through a [Tap], and decodes the
// result into v as the peer wrote it. The SDK decodes objects into maps, which
// forget the order of their keys.
func Result(ctx context.Context, method string, v any, call func(context.Context) error) error {
	c := &capture{method: method}
	if err := call(context.WithValue(ctx, captureKey{}, c)); err != nil {
		return err
	}
	raw, _ := c.result.Load().(json.RawMessage)
	return json.Unmarshal(raw, v)
}

// A Tap is a transport that serves [Result].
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
	waiting sync.Map // jsonrpc.ID to *capture
}

func (c *tapConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	capture, _ := ctx.Value(captureKey{}).(*capture)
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
			waiting.(*capture).result.Store(resp.Result)
		}
	}
	return msg, err
}
