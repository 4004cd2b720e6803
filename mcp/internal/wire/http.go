package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// VersionHeader names the protocol version of a request.
const VersionHeader = "Mcp-Protocol-Version"

type failKey struct{}

// WithFailure returns a context for one call, which [HTTP] ends with a cause if
// the reply cannot be read. Left to the SDK, that would end the whole session.
func WithFailure(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, fail := context.WithCancelCause(ctx)
	return context.WithValue(ctx, failKey{}, fail), fail
}

// HTTP is a round tripper that adds headers, bounds replies and words refusals.
type HTTP struct {
	Next    http.RoundTripper
	Headers map[string]string
	// Limit is the most bytes in the reply to one request.
	Limit int
	// Version returns the agreed protocol version, or "" before there is one.
	// The SDK cannot tell it to a transport that is behind a [Tap].
	Version func() string
}

// RoundTrip sends req.
func (h HTTP) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h.Headers {
		req.Header.Set(name, value)
	}
	if version := h.Version(); version != "" {
		req.Header.Set(VersionHeader, version)
	}
	resp, err := h.Next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode < 300 && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		fail, _ := req.Context().Value(failKey{}).(context.CancelCauseFunc)
		resp.Body = &events{ReadCloser: resp.Body, limit: h.Limit, fail: fail}
		return resp, nil
	}
	// Any other reply is read here, since an error of the round trip fails only its call.
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(h.Limit)+1))
	switch status := resp.StatusCode; {
	case err != nil:
		return nil, err
	case len(body) > h.Limit:
		return nil, tooLarge(h.Limit)
	case status == http.StatusNotFound && req.Header.Get("Mcp-Session-Id") != "":
		return nil, errors.New("the server has ended the session: connect again")
	case status >= http.StatusBadRequest, status < http.StatusOK, status == http.StatusOK && len(body) > 0:
		// A redirect, or the receipt for a notification, needs no message.
		if _, err := jsonrpc.DecodeMessage(body); err != nil {
			return nil, fmt.Errorf("HTTP %s, and no MCP message: %s", resp.Status, clip.Line(string(body), 200))
		}
	}
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// events is a stream of server-sent events that ends at the limit.
type events struct {
	io.ReadCloser
	limit, read int
	fail        context.CancelCauseFunc
}

func (e *events) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	e.read += n
	if e.read <= e.limit {
		return n, err
	}
	if e.fail != nil {
		e.fail(tooLarge(e.limit))
	}
	return 0, tooLarge(e.limit)
}
