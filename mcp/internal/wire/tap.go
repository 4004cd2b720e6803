package wire

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// captureKey finds the *atomic.Value in which the connection's reader leaves a result.
type captureKey struct{}

// Result calls send, a method of a session that is behind a [Tap], and decodes the
// result into v as the peer wrote it. The SDK decodes objects into maps, which
// forget the order of their keys. If send makes several calls, the last one counts.
func Result[P, R any](ctx context.Context, send func(context.Context, P) (R, error), params P, v any) error {
	var capture atomic.Value
	result, err := send(context.WithValue(ctx, captureKey{}, &capture), params)
	if err != nil {
		return err
	}
	raw, ok := capture.Load().(json.RawMessage)
	if !ok { // the SDK had the result in its cache
		raw, _ = json.Marshal(result)
	}
	return json.Unmarshal(raw, v)
}

// A Tap is a transport that serves [Result].
type Tap struct {
	sdk.Transport
	// Filter may rewrite each result before anything else sees it.
	Filter func([]byte) []byte
}

// Connect connects the transport beneath.
func (t Tap) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &tapConn{Connection: conn, filter: t.Filter}, nil
}

type tapConn struct {
	sdk.Connection
	filter  func([]byte) []byte
	waiting sync.Map // the capture for each call, by its id
}

func (c *tapConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	capture := ctx.Value(captureKey{})
	if req, ok := msg.(*jsonrpc.Request); ok && capture != nil && req.IsCall() {
		c.waiting.Store(req.ID, capture)
		context.AfterFunc(ctx, func() { c.waiting.Delete(req.ID) }) // the answer may never come
	}
	return c.Connection.Write(ctx, msg)
}

func (c *tapConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	if resp, ok := msg.(*jsonrpc.Response); ok {
		resp.Result = c.filter(resp.Result)
		if capture, ok := c.waiting.LoadAndDelete(resp.ID); ok {
			capture.(*atomic.Value).Store(resp.Result)
		}
	}
	return msg, err
}
