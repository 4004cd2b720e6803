package mcp

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/agentsmith/agentsmith/mcp/internal/oauth"
)

// OAuth says how to sign in to a server that asks for it. Unless there is a Handler, the
// client finds the authorization server, registers there, has a person approve in a
// browser, and from then on refreshes the token by itself.
//
// Tokens go only to the server's origin and to their issuer. If the server repeats
// one, in a result or in an error, it is replaced.
type OAuth struct {
	// Visit shows a person the page at which to sign in, and need not wait for them.
	// Without it, only a token in TokenDir can be used.
	Visit func(ctx context.Context, url string) error
	// Timeout bounds the wait for that person, which does not count toward the
	// limits of [Config]. It defaults to three minutes.
	Timeout time.Duration
	// TokenDir, if set, keeps the tokens between runs, in files that only their owner
	// can read. Processes can share it.
	TokenDir string

	// ClientID and ClientSecret are those of a client that is registered already.
	ClientID, ClientSecret string
	// Scopes replace those that the server suggests.
	Scopes []string
	// RedirectURL is the loopback address to which the browser comes back. It defaults
	// to http://127.0.0.1:PORT/callback on a free port.
	RedirectURL string
	// AuthURL and TokenURL, with a ClientID, name the endpoints of an authorization
	// server that cannot be discovered.
	AuthURL, TokenURL string

	// Handler, if set, gets the tokens instead, and only Timeout still applies. Its tokens
	// are sent over plain HTTP too. The SDK has handlers for services, such as one for
	// client credentials in auth/extauth.
	Handler auth.OAuthHandler
}

// authorizing returns the client's transport, with tokens added if it is to use OAuth.
// Given is the caller's own transport, if any: without one, the SDK guards its discovery
// against addresses on the private network.
func (c *Client) authorizing(given http.RoundTripper) (http.RoundTripper, error) {
	o := c.config.OAuth
	if o == nil {
		return c.config.Transport, nil
	}
	// The authorization server is told this URL, so it must lack any key.
	server, _ := url.Parse(c.config.URL) // withDefaults has checked it
	resource := &url.URL{Scheme: server.Scheme, Host: server.Host, Path: server.Path, RawPath: server.RawPath}
	transport := &oauth.Transport{
		Next: c.config.Transport, Resource: resource, Handler: o.Handler, Timeout: cmp.Or(o.Timeout, 3*time.Minute), Secrets: &c.tokens, Redact: c.redact,
	}
	if o.Handler != nil {
		return transport, nil
	}
	flow := &oauth.Flow{
		Resource: resource, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes,
		RedirectURL: o.RedirectURL, AuthURL: o.AuthURL, TokenURL: o.TokenURL, Visit: o.Visit, Dir: o.TokenDir,
		Client: &http.Client{Transport: given, Timeout: 30 * time.Second}, Secrets: &c.tokens, Logger: c.config.Logger,
	}
	transport.Handler = flow
	return transport, flow.Load()
}
