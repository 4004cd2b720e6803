package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// TokenSource returns the token, refreshed if it has expired, or nil if there is none.
// One that cannot be refreshed is still returned, for the server to refuse.
func (f *Flow) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	g, err := f.current(ctx)
	if err == nil && g.AccessToken != "" && !g.token().Valid() {
		_, err = f.renew(ctx, g.AccessToken)
		if err == nil {
			g, err = f.current(ctx)
		}
	}
	if err != nil || g.AccessToken == "" {
		return nil, err
	}
	return oauth2.StaticTokenSource(g.token()), nil
}

func (f *Flow) current(ctx context.Context) (grant, error) {
	if err := f.changing.Acquire(ctx, 1); err != nil {
		return grant{}, err
	}
	defer f.changing.Release(1)
	return f.grant, nil
}

// renew replaces the access token stale, and reports whether that could be done without
// a person. An error means that it may be possible later.
func (f *Flow) renew(ctx context.Context, stale string) (bool, error) {
	unlock, err := f.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	// Another call or process may have been first, and a refresh token often works only once.
	stored, err := f.read()
	if err != nil {
		f.Logger.Warn("mcp: the stored token could not be read", "cause", err)
	}
	if stored.Issued.After(f.grant.Issued) {
		f.grant = stored
	}
	g := f.grant
	if g.AccessToken != stale && g.token().Valid() {
		return true, nil
	}
	if g.RefreshToken == "" {
		return false, nil
	}
	if f.ClientID != "" {
		g.ClientSecret = f.ClientSecret
	}
	// MCP wants the resource named here too, which oauth2.Config cannot do.
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
	}
	// To give up half-way would lose the next refresh token. The client has a timeout.
	token, err := request.Token(f.withClient(context.WithoutCancel(ctx)))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && isFinal(refusal.Response.StatusCode) {
		f.grant.RefreshToken = ""
		return false, nil
	}
	if err != nil {
		return false, err
	}
	f.keep(g.with(token))
	return true, nil
}

// isFinal reports whether a refusal with that status would be the same later.
func isFinal(status int) bool {
	return status < http.StatusInternalServerError && status != http.StatusTooManyRequests
}
