package oauth

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/sync/semaphore"
)

// A Flow is an [auth.OAuthHandler] for a person with a browser. Package mcp describes its
// settings. Load must be called first.
type Flow struct {
	Resource               *url.URL
	ClientID, ClientSecret string
	Scopes                 []string
	RedirectURL            string
	AuthURL, TokenURL      string
	Visit                  func(ctx context.Context, url string) error
	Dir                    string
	// Client reaches the authorization server.
	Client  *http.Client
	Secrets *Secrets
	Logger  *slog.Logger

	changing *semaphore.Weighted // guards grant; not a mutex, since a refresh holds it
	grant    grant
}

// Load reads the grant of an earlier run, if there is one. It fails only for that of a later
// release: a folder that cannot be read must not cost a server that wants no token.
func (f *Flow) Load() (err error) {
	f.changing = semaphore.NewWeighted(1)
	f.Secrets.Add(f.ClientSecret)
	f.grant, err = f.read()
	if errors.Is(err, errLater) {
		return err
	}
	return nil
}

// Authorize has a person sign in.
func (f *Flow) Authorize(ctx context.Context, req *http.Request, resp *http.Response) error {
	defer resp.Body.Close()
	if f.Visit == nil {
		return errors.New("the server wants a person to sign in, and OAuth.Visit is not set")
	}
	for _, address := range []string{f.Resource.String(), f.AuthURL, f.TokenURL} {
		if u, err := url.Parse(address); address != "" && (err != nil || u.Scheme != "https" && !isLoopback(u.Hostname())) {
			return errors.New("tokens go only over https, or to this machine")
		}
	}
	back, err := listen(f.RedirectURL)
	if err != nil {
		return err
	}
	defer back.close()
	var g grant
	if f.ClientID != "" && f.AuthURL != "" && f.TokenURL != "" {
		g, err = f.authorizeAtEndpoints(ctx, back)
	} else {
		g, err = f.authorizeByDiscovery(ctx, back, req, resp)
	}
	if err != nil {
		return err
	}
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	f.keep(g)
	return nil
}

// authorizeByDiscovery runs the SDK's flow. Its handler is made for the one sign-in, since
// the port of the redirect differs each time.
func (f *Flow) authorizeByDiscovery(ctx context.Context, back *redirect, req *http.Request, resp *http.Response) (g grant, err error) {
	held, err := f.current(ctx)
	if err != nil {
		return g, err
	}
	var resource string
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: back.url, Client: f.Client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: func(asked []string) []string {
			switch {
			case resp.StatusCode == http.StatusForbidden: // more are needed, and none may be lost
				return slices.Compact(slices.Sorted(slices.Values(slices.Concat(held.Scopes, f.Scopes, asked))))
			case len(f.Scopes) > 0:
				return slices.Clone(f.Scopes)
			}
			return asked
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			resource = parameter(args.URL, "resource") // the server may call itself by its origin
			return back.await(ctx, args.URL, f.Visit)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g = newGrant(client, resource, token)
			return oauth2.StaticTokenSource(token), nil
		},
	}
	if f.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Agent Smith", RedirectURIs: []string{back.url}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	} else {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: f.ClientID}
		if f.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: f.ClientSecret}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return g, err
	}
	err = handler.Authorize(ctx, req, resp)
	return g, err
}

// authorizeAtEndpoints is for endpoints that are given, which the SDK's flow cannot take.
func (f *Flow) authorizeAtEndpoints(ctx context.Context, back *redirect) (grant, error) {
	client := &oauth2.Config{
		ClientID: f.ClientID, ClientSecret: f.ClientSecret, Scopes: f.Scopes, RedirectURL: back.url,
		Endpoint: oauth2.Endpoint{AuthURL: f.AuthURL, TokenURL: f.TokenURL},
	}
	state, verifier := oauth2.GenerateVerifier(), oauth2.GenerateVerifier() // both need only be random
	resource := oauth2.SetAuthURLParam("resource", f.Resource.String())
	result, err := back.await(ctx, client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), resource), f.Visit)
	if err != nil {
		return grant{}, err
	}
	token, err := client.Exchange(f.withClient(ctx), result.Code, oauth2.VerifierOption(verifier), resource)
	if err != nil {
		return grant{}, err
	}
	return newGrant(client, f.Resource.String(), token), nil
}

// withClient has package oauth2 use f's client, without redirects: its requests hold secrets.
func (f *Flow) withClient(ctx context.Context) context.Context {
	client := *f.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return context.WithValue(ctx, oauth2.HTTPClient, &client)
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// parameter returns a value from the query of a URL.
func parameter(address, name string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Query().Get(name)
}
