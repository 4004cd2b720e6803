// Package oauth signs an MCP client in. The SDK does the discovery, the registration and
// the exchange of the code. This package adds the loopback redirect, tokens that outlast
// the process, and a round tripper that serves both of the HTTP transports.
package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/sync/singleflight"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// An Error reports that no token could be had. It holds only words, since its cause may
// hold a secret, and must not pass for a failure to reach the MCP server.
type Error struct{ text string }

func (e *Error) Error() string { return e.text }

// A Transport adds a bearer token to requests. If the server refuses one, which it has
// then not carried out, the Transport gets a new token and sends it again.
type Transport struct {
	Next http.RoundTripper
	// Resource is the server's URL. Over SSE, requests have others.
	Resource *url.URL
	Handler  auth.OAuthHandler
	// Timeout bounds one sign-in.
	Timeout time.Duration
	// Secrets is told of each token.
	Secrets *Secrets
	// Redact hides all of the client's secrets in what an error quotes, before that is cut.
	Redact func(string) string

	signingIn singleflight.Group // calls that are refused together ask a person once
	signIns   atomic.Int64
}

// RoundTrip sends req, three times at most.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, signIns := req.Context(), t.signIns.Load()
	resp, token, err := t.send(req)
	if flow, ok := t.Handler.(*Flow); ok && err == nil && resp.StatusCode == http.StatusUnauthorized {
		// A token can end before its time, and refreshing it needs no person.
		renewed, renewErr := flow.renew(ctx, token)
		if renewErr != nil {
			resp.Body.Close()
			return nil, t.fail("refreshing the token", renewErr)
		}
		if renewed {
			resp.Body.Close()
			resp, _, err = t.send(req)
		}
	}
	if err != nil || !challenges(resp) || !wire.Awaited(ctx) {
		return resp, err
	}
	if err := t.signIn(req, resp, signIns); err != nil {
		return nil, err
	}
	resp, _, err = t.send(req)
	return resp, err
}

// challenges reports whether resp asks for a token, or for one with more scopes.
func challenges(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized ||
		resp.StatusCode == http.StatusForbidden && strings.Contains(strings.Join(resp.Header.Values("WWW-Authenticate"), " "), "insufficient_scope")
}

// send sends a copy of req with the current token, if there is one, and returns that too.
func (t *Transport) send(req *http.Request) (resp *http.Response, token string, err error) {
	token, err = t.token(req.Context())
	if err != nil {
		return nil, "", t.fail("getting a token", err)
	}
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // the SDK's bodies are bytes
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err = t.Next.RoundTrip(req)
	return resp, token, err
}

func (t *Transport) token(ctx context.Context) (string, error) {
	source, err := t.Handler.TokenSource(ctx)
	if err != nil || source == nil {
		return "", err
	}
	token, err := source.Token()
	if err != nil || token == nil {
		return "", err
	}
	t.Secrets.Add(token.AccessToken, token.RefreshToken)
	return token.AccessToken, nil
}

// signIn answers the challenge in resp, unless there have been more than signIns by now.
func (t *Transport) signIn(req *http.Request, resp *http.Response, signIns int64) error {
	ctx := req.Context()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // it is only quoted
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	refused := req.Clone(ctx)
	refused.URL = t.Resource

	defer wire.Pause(ctx)()
	authorize := func() (any, error) {
		if t.signIns.Load() > signIns {
			return nil, nil
		}
		return nil, t.authorize(ctx, refused, resp)
	}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case result := <-t.signingIn.DoChan("", authorize):
			if result.Err == nil {
				return nil
			}
			if !errors.Is(result.Err, errAbandoned) {
				said := clip.Line(t.Redact(string(body)), 200)
				return t.fail(fmt.Sprintf("HTTP %s (%s): signing in", resp.Status, said), result.Err)
			}
		}
	}
	return context.Cause(ctx)
}

// errAbandoned tells the calls that wait for a sign-in to begin another.
var errAbandoned = errors.New("the call that began the sign-in has ended")

// authorize runs one sign-in.
func (t *Transport) authorize(ctx context.Context, req *http.Request, resp *http.Response) error {
	limited, cancel := context.WithTimeoutCause(ctx, t.Timeout, fmt.Errorf("nobody signed in within %v", t.Timeout))
	defer cancel()
	switch err := t.Handler.Authorize(limited, req, resp); {
	case err == nil:
		t.signIns.Add(1)
		return nil
	case ctx.Err() != nil:
		return errAbandoned
	default:
		return cmp.Or(context.Cause(limited), err)
	}
}

func (t *Transport) fail(doing string, err error) error {
	return &Error{doing + ": " + clip.Line(t.Redact(err.Error()), 600)}
}
