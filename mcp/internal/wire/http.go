package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// VersionHeader names the protocol version of a request.
const VersionHeader = "Mcp-Protocol-Version"

var errNoSession = errors.New("the server has ended the session")

// A StatusError is a reply that holds no MCP message.
type StatusError struct {
	Code int
	Body string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("HTTP %d %s, and no MCP message: %s", e.Code, http.StatusText(e.Code), e.Body)
}

// An UnreachableError reports that no connection could be made, so that nothing was sent.
type UnreachableError struct{ error }

func (e *UnreachableError) Unwrap() error { return e.error }

// HTTP is a round tripper that adds headers, bounds replies and words refusals.
type HTTP struct {
	Next http.RoundTripper
	// Server is the only origin to which requests go.
	Server  *url.URL
	Headers map[string]string
	// Limit is the most bytes in the reply to one request.
	Limit int
	// SSE selects the older transport, in which one stream brings all the replies.
	SSE bool
	// Version returns the agreed protocol version, or "" before there is one.
	// The SDK cannot tell it to a transport that is behind a [Tap].
	Version func() string
	// Redact hides the secrets in a reply that an error quotes, before that is cut.
	Redact func(string) string
}

// A rejection is the failure of one message. Over SSE, the SDK ends the session at any other
// error, although the server still holds its state.
type rejection struct{ error }

// codeRejected is the SDK's code for such a failure, which it does not export.
const codeRejected = -32005

func (r rejection) Unwrap() []error { return []error{r.error, &jsonrpc.Error{Code: codeRejected}} }

// RoundTrip sends req.
func (h HTTP) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := h.send(req)
	if err != nil && h.SSE && req.Method == http.MethodPost {
		return nil, rejection{err}
	}
	return resp, err
}

func (h HTTP) send(req *http.Request) (*http.Response, error) {
	if !sameOrigin(h.Server, req.URL) { // over SSE, the server names the address for messages
		return nil, errors.New("the server asks for messages at another origin")
	}
	req = req.Clone(req.Context())
	for name, value := range h.Headers {
		req.Header.Set(name, value)
	}
	if version := h.Version(); version != "" {
		req.Header.Set(VersionHeader, version)
	}
	notTaken := sending(req.Context())
	resp, err := h.Next.RoundTrip(req)
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		notTaken()
		return nil, &UnreachableError{err}
	}
	if err != nil {
		return nil, err
	}
	if resp.StatusCode < 300 && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		if !h.SSE { // whose stream lasts for the session, so the SDK bounds each event
			resp.Body = &events{ReadCloser: resp.Body, limit: h.Limit, call: timerOf(req.Context())}
		}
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
	case h.hasSession(req) && disowns(status, body):
		notTaken()
		return nil, errNoSession
	case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
		notTaken()
	case req.Method == http.MethodGet && status >= http.StatusBadRequest:
		// The SDK would take a message in this refusal for the answer to every call under way.
		return nil, &StatusError{status, clip.Line(h.Redact(string(body)), 200)}
	case h.SSE && req.Method == http.MethodPost && status < 300: // a receipt, in any words
	case status >= http.StatusBadRequest, status < http.StatusOK, status == http.StatusOK && len(body) > 0:
		// A redirect, or the receipt for a notification, needs no message.
		if _, err := jsonrpc.DecodeMessage(body); err != nil {
			return nil, &StatusError{status, clip.Line(h.Redact(string(body)), 200)}
		}
	}
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// sameOrigin also allows an upgrade to TLS, as the SDK does for redirects.
func sameOrigin(server, u *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	upgrade := server.Scheme == "http" && u.Scheme == "https"
	return strings.EqualFold(server.Hostname(), u.Hostname()) && (upgrade || server.Scheme == u.Scheme && port(server) == port(u))
}

// hasSession reports whether req names a session. Over SSE, that is in a message's URL.
func (h HTTP) hasSession(req *http.Request) bool {
	return req.Header.Get("Mcp-Session-Id") != "" || h.SSE && req.Method == http.MethodPost
}

var unknownSession = regexp.MustCompile(`(?i)(no valid|invalid|unknown|invalid or missing) session|no transport found for session|server not initialized`)

// disowns reports whether a reply says that the server does not know the session. The
// protocol asks for 404, but many servers follow their SDK's examples and send 400.
func disowns(status int, body []byte) bool {
	return status == http.StatusNotFound || status == http.StatusBadRequest && unknownSession.Match(body)
}

// events is a stream of server-sent events that ends at the limit.
type events struct {
	io.ReadCloser
	limit, read int
	call        *timer
}

func (e *events) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	e.read += n
	if e.read <= e.limit {
		return n, err
	}
	if e.call != nil {
		e.call.fail(tooLarge(e.limit))
	}
	return 0, tooLarge(e.limit)
}
