package mcp

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/mcp/internal/child"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// Every server that has sessions understands the handshake of the first
// version. The second has neither.
const (
	sessionVersion   = "2025-11-25"
	statelessVersion = "2026-07-28"
)

// A session is one connection of a [Client], which replaces it when it is lost.
type session struct {
	*sdk.ClientSession
	process *child.Process // nil over HTTP
	used    atomic.Bool    // a tool has been called, so the server may hold state for it
	lost    atomic.Bool
}

// dial opens a session in the first way that the server takes. If that fails, the
// session is still returned, closed, for what its process had to say.
func (c *Client) dial(ctx context.Context) (*session, error) {
	// The handshake comes first because older servers crash or fall silent when
	// they are asked for anything else.
	s, err := c.dialAs(ctx, sessionVersion, c.config.SSE)
	if refused(err, sdk.CodeUnsupportedProtocolVersion) || refused(err, jsonrpc.CodeMethodNotFound) {
		return c.dialAs(ctx, statelessVersion, c.config.SSE)
	}
	// By these the protocol knows a server of the older transport.
	older := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	if status, ok := errors.AsType[*wire.StatusError](err); ok && !c.config.SSE && slices.Contains(older, status.Code) {
		s, sseErr := c.dialAs(ctx, sessionVersion, true)
		if sseErr == nil || unauthorized(sseErr) {
			return s, sseErr
		}
	}
	return s, err
}

// dialAs opens a session. HTTP requests must name the agreed version from the
// handshake's own last message on, which is before Connect returns it.
func (c *Client) dialAs(ctx context.Context, version string, sse bool) (s *session, err error) {
	var agreed atomic.Value
	agreed.Store("")
	s = new(session)
	var transport sdk.Transport
	if c.config.URL != "" {
		transport = c.overHTTP(sse, func() string { return agreed.Load().(string) })
	} else {
		s.process, err = child.Start(c.config.Command, c.config.Args, c.config.Env, c.config.Dir)
		if err != nil {
			return s, err
		}
		transport = c.overPipes(s.process)
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agentsmith", Version: "1"},
		&sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}, Logger: c.config.Logger})
	client.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, req)
			if hello, ok := result.(*sdk.InitializeResult); ok {
				agreed.Store(hello.ProtocolVersion)
			}
			return result, err
		}
	})
	tap := wire.Tap{Transport: transport, Filter: c.tokens.Hide}
	s.ClientSession, err = client.Connect(ctx, tap, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		s.close()
		return s, err
	}
	agreed.Store(s.InitializeResult().ProtocolVersion) // the stateless protocol has no handshake for the middleware to see
	return s, nil
}

func (c *Client) overHTTP(sse bool, version func() string) sdk.Transport {
	config := c.config
	server, _ := url.Parse(config.URL) // withDefaults has checked it
	client := &http.Client{Transport: wire.HTTP{
		Next: config.Transport, Server: server, Headers: config.Headers, Limit: config.MaxBytes, SSE: sse, Version: version, Redact: c.redact,
	}}
	if sse {
		return &sdk.SSEClientTransport{Endpoint: config.URL, HTTPClient: client, MaxEventSize: config.MaxBytes}
	}
	// A retry only resumes a broken stream, and sends no call again. The SDK's own
	// limit on events is off, since passing it ends the session.
	return &sdk.StreamableClientTransport{Endpoint: config.URL, HTTPClient: client, MaxRetries: 2, MaxEventSize: -1, DisableStandaloneSSE: true}
}

func (c *Client) overPipes(process *child.Process) sdk.Transport {
	skipped := func(cause error, line string) {
		c.config.Logger.Warn("mcp: skipped a line of output", "cause", cause, "line", clip.Line(c.redact(line), 200))
	}
	return wire.Stream{In: process, Out: process, Limit: c.config.MaxBytes, OnSkip: skipped, OnClose: process.Stop}
}

// close ends the server's process, if there is one, and waits for the calls in progress.
func (s *session) close() {
	if s.process != nil {
		s.process.Stop()
	}
	if s.ClientSession != nil {
		_ = s.Close() // a server that has gone needs no goodbye
	}
}
