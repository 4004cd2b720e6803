package openai

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

const (
	maxErrorBody = 1 << 20 // room for a failed generation
	maxMessage   = 500
	keyMask      = "[key]"
)

// post sends one request. It returns a response only if its status is a
// success, with a body that fails past the size limit.
func (c *Client) post(ctx context.Context, path, secret string, body []byte) (*http.Response, *failure) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, c.broken(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "agentsmith")
	if secret != "" {
		req.Header.Set("Authorization", "Bearer "+secret)
	}
	for name, values := range c.config.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	resp, err := c.config.HTTPClient.Do(req)
	if err != nil {
		return nil, c.broken(err)
	}
	c.reached.Store(true)
	if resp.StatusCode/100 == 2 {
		resp.Body = http.MaxBytesReader(nil, resp.Body, c.config.MaxResponseBytes)
		return resp, nil
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status says enough
	if to, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		text = []byte("redirected to " + public(to) + ": use that endpoint's base URL")
	}
	return nil, c.refused(resp, text)
}

// refused is the failure for a response that reports an error.
func (c *Client) refused(resp *http.Response, body []byte) *failure {
	f := &failure{complaint: readComplaint(resp.StatusCode, resp.Header, body)}
	f.err = &Error{Kind: f.kind(), URL: c.url, Status: f.status, Message: c.excerpt(f.message), RetryAfter: f.hint(time.Now())}
	return f
}

// broken is the failure for an exchange that gave no usable response.
func (c *Client) broken(err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL and its query
	}
	f := &failure{err: &Error{Kind: provider.ErrTransient, URL: c.url, Message: c.excerpt(err.Error())}}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		f.final, f.err.Message = true, fmt.Sprintf("the response is larger than the limit of %d bytes", c.config.MaxResponseBytes)
	}
	op, ok := errors.AsType[*net.OpError](err)
	f.unreached = ok && (op.Op == "dial" || op.Op == "proxyconnect") || containsAny(err.Error(), "tls:", "HTTPS client")
	return f
}

// excerpt makes a server's text fit for an error: short, on one line, without
// control characters and without any credential that the server echoed.
func (c *Client) excerpt(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, keyMask)
	}
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return -1
		}
		return r
	}, clip.Line(text, maxMessage))
}
