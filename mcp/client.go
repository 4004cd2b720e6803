package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/agent"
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

var errClosed = errors.New("the client is closed")

// A Client is a connection to one server. It is safe for concurrent use.
type Client struct {
	config  Config
	redact  *strings.Replacer
	session *sdk.ClientSession
	process *child.Process // nil over HTTP
	tools   []agent.Tool

	open context.Context // ends with Close
	shut context.CancelFunc
}

// Connect reaches a server and reads its list of tools. The context bounds the
// connecting only.
func Connect(ctx context.Context, config Config) (*Client, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	c := &Client{config: config, redact: config.redactor()}
	c.open, c.shut = context.WithCancel(context.Background())
	if err := c.within(ctx, config.StartTimeout, "connecting", c.start); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// start opens a session in the first version that the server takes, and lists its tools.
func (c *Client) start(ctx context.Context) error {
	// The handshake comes first because older servers crash or fall silent when
	// they are asked for anything else.
	err := c.dial(ctx, sessionVersion)
	if refused(err, sdk.CodeUnsupportedProtocolVersion) || refused(err, jsonrpc.CodeMethodNotFound) {
		err = c.dial(ctx, statelessVersion)
	}
	if err != nil {
		return err
	}
	return c.loadTools(ctx)
}

// dial opens a session. HTTP requests must name the agreed version from the
// handshake's own last message on, which is before Connect returns it.
func (c *Client) dial(ctx context.Context, version string) error {
	var agreed atomic.Value
	agreed.Store("")
	transport, err := c.transport(func() string { return agreed.Load().(string) })
	if err != nil {
		return err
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
	c.session, err = client.Connect(ctx, wire.Tap{Transport: transport}, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err == nil { // the stateless protocol has no handshake for the middleware to see
		agreed.Store(c.session.InitializeResult().ProtocolVersion)
	}
	return err
}

// transport returns the way to the server, which it starts if that is a command.
func (c *Client) transport(version func() string) (_ sdk.Transport, err error) {
	config := c.config
	if config.URL != "" {
		via := wire.HTTP{Next: config.Transport, Headers: config.Headers, Limit: config.MaxBytes, Version: version}
		// A retry only resumes a broken stream, and sends no call again. The SDK's own
		// limit on events is off, since passing it ends the session.
		return &sdk.StreamableClientTransport{
			Endpoint: config.URL, HTTPClient: &http.Client{Transport: via}, MaxRetries: 2, MaxEventSize: -1, DisableStandaloneSSE: true,
		}, nil
	}
	c.process, err = child.Start(config.Command, config.Args, config.Env, config.Dir)
	if err != nil {
		return nil, err
	}
	skipped := func(cause error, line string) {
		config.Logger.Warn("mcp: skipped a line of output", "cause", cause, "line", clip.Line(c.redact.Replace(line), 200))
	}
	return wire.Stream{In: c.process, Out: c.process, Limit: config.MaxBytes, OnSkip: skipped, OnClose: c.process.Stop}, nil
}

// Tools returns the server's tools as they were on connecting, under names that
// are valid in Python.
func (c *Client) Tools() []agent.Tool { return slices.Clone(c.tools) }

// Instructions returns what the server says about its use, which suits
// [agent.Task.Instructions] if you trust it.
func (c *Client) Instructions() string { return c.session.InitializeResult().Instructions }

// Close fails the calls in progress and ends the session. A server that was
// started by Command has ended, with its process group, when Close returns.
func (c *Client) Close() error {
	c.shut()
	if c.process != nil {
		c.process.Stop()
	}
	if c.session != nil {
		_ = c.session.Close() // a server that has gone needs no goodbye
	}
	return nil
}

// within runs f with a deadline, and explains its failure. The SDK's error is often
// only a symptom, so it gives way to what caused it: Close, the server's death, or
// the end of the context.
func (c *Client) within(parent context.Context, limit time.Duration, doing string, f func(context.Context) error) error {
	ctx, fail := wire.WithFailure(parent)
	defer fail(nil)
	defer context.AfterFunc(c.open, func() { fail(errClosed) })()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer in %v: %w", limit, context.DeadlineExceeded))
	defer cancel()
	err := errClosed
	if c.open.Err() == nil {
		err = f(ctx)
	}
	if err == nil {
		return nil
	}
	ended, died := errors.AsType[*child.EndedError](err)
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // without the URL, which may hold a key
	}
	switch {
	case c.open.Err() != nil:
		err, died = errClosed, false
	case died:
		err = ended
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case brokenOff(err):
		err = fmt.Errorf("the server went away before it answered: %w", err)
	}
	text := fmt.Sprintf("mcp: %s: %s: %v", c.config.Name, doing, err)
	if c.process != nil && (died || errors.Is(err, context.DeadlineExceeded)) {
		if stderr := c.process.Stderr(); stderr != "" {
			text += "\nThe end of its standard error:\n" + stderr
		}
	}
	return &callError{c.clean(text), err}
}

// refused reports whether err is the server's answer with that code.
func refused(err error, code int64) bool { return errors.Is(err, &jsonrpc.Error{Code: code}) }

// brokenOff reports whether an HTTP reply ended early. For a stream, the SDK
// says so only in words.
func brokenOff(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) ||
		strings.HasSuffix(err.Error(), "request terminated without response")
}

// clean makes a server's words fit for an error.
func (c *Client) clean(text string) string { return clip.Middle(c.redact.Replace(text), 16<<10) }

// A callError has a text without secrets, and still matches its cause.
type callError struct {
	text  string
	cause error
}

func (e *callError) Error() string { return e.text }
func (e *callError) Unwrap() error { return e.cause }
