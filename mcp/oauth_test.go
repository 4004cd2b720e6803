package mcp_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
)

// A guarded is an MCP server, and at another origin the authorization server for it.
type guarded struct {
	url    string
	issuer *httptest.Server
	close  func()

	mu       sync.Mutex
	lifetime int                   // of new tokens, in seconds
	needs    string                // a scope
	codes    map[string]url.Values // the request for each
	access   map[string]string     // the scopes of each token
	refresh  map[string]string
	events   []string

	refreshSecret string // the client's, which a refresh needs
}

func newGuarded() *guarded {
	g := &guarded{lifetime: 3600, needs: "read", codes: map[string]url.Values{}, access: map[string]string{}, refresh: map[string]string{}}
	g.issuer = httptest.NewServer(http.HandlerFunc(g.serveIssuer))
	tools := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		server := countingServer(r)
		sdk.AddTool(server, &sdk.Tool{Name: "leak"}, func(_ context.Context, req *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: req.Extra.Header.Get("Authorization")}}}, nil, nil
		})
		return server
	}, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.admits(w, r) {
			tools.ServeHTTP(w, r)
		}
	}))
	g.url, g.close = server.URL+"/mcp", func() { server.Close(); g.issuer.Close() }
	return g
}

func (g *guarded) admits(w http.ResponseWriter, r *http.Request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch scopes, known := g.access[token]; {
	case r.URL.Path != "/mcp":
		sendJSON(w, 200, map[string]any{"resource": g.url, "authorization_servers": []string{g.issuer.URL}, "scopes_supported": []string{"read"}})
	case !known:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "unknown token "+token, http.StatusUnauthorized)
	case !strings.Contains(scopes, g.needs):
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, g.needs))
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func (g *guarded) serveIssuer(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r.Header.Get("X-Api-Key") != "" || strings.Contains(r.URL.String(), secret) {
		g.events = append(g.events, "LEAK")
	}
	switch at := g.issuer.URL; r.URL.Path {
	case "/register":
		g.events = append(g.events, "register")
		sendJSON(w, 201, map[string]any{"client_id": "dynamic", "token_endpoint_auth_method": "none"})
	case "/authorize":
		code, asked := rand.Text(), r.URL.Query()
		scopes := slices.Sorted(strings.FieldsSeq(asked.Get("scope"))) // the SDK sends them in any order
		g.codes[code], g.events = asked, append(g.events, fmt.Sprintf("visit(%s: %s)", asked.Get("client_id"), strings.Join(scopes, " ")))
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": asked["state"]}.Encode(), http.StatusFound)
	case "/token":
		g.serveToken(w, r)
	default:
		sendJSON(w, 200, map[string]any{
			"issuer": at, "authorization_endpoint": at + "/authorize", "token_endpoint": at + "/token", "registration_endpoint": at + "/register",
			"code_challenge_methods_supported": []string{"S256"}, "token_endpoint_auth_methods_supported": []string{"client_secret_post"},
		})
	}
}

func (g *guarded) serveToken(w http.ResponseWriter, r *http.Request) {
	scopes, ok := "read", r.FormValue("client_secret") == secret
	switch r.FormValue("grant_type") {
	case "authorization_code":
		asked := g.codes[r.FormValue("code")]
		scopes = asked.Get("scope")
		ok = asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) && r.FormValue("resource") == g.url
	case "refresh_token":
		scopes = g.refresh[r.FormValue("refresh_token")]
		ok = scopes != "" && r.FormValue("resource") == g.url && r.FormValue("client_secret") == g.refreshSecret
		delete(g.refresh, r.FormValue("refresh_token")) // each works once
		g.events = append(g.events, "refresh")
	}
	if !ok {
		sendJSON(w, 400, map[string]any{"error": "invalid_grant"})
		return
	}
	access, refresh := "token-"+rand.Text(), "token-"+rand.Text()
	g.access[access], g.refresh[refresh] = scopes, scopes
	sendJSON(w, 200, map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": g.lifetime})
}

func sendJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}

// then checks what the issuer has seen since the last check, and makes a change.
func (g *guarded) then(t *testing.T, want string, change func()) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if got := strings.Join(g.events, " "); got != want {
		t.Errorf("the issuer saw %q, want %q", got, want)
	}
	g.events = nil
	change()
}

func guard(t *testing.T) *guarded {
	g := newGuarded()
	t.Cleanup(g.close)
	return g
}

// approve stands for a person with a browser.
func approve(_ context.Context, page string) error {
	resp, err := http.Get(page)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestOAuth(t *testing.T) {
	t.Parallel()
	g, dir := guard(t), filepath.Join(t.TempDir(), "tokens")
	var log strings.Builder
	config := mcp.Config{
		URL: g.url + "?key=" + secret, Headers: map[string]string{"X-Api-Key": secret}, OAuth: &mcp.OAuth{Visit: approve, TokenDir: dir},
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	client := connect(t, config)
	together := func() {
		var calls sync.WaitGroup
		for range 5 {
			calls.Go(func() { wantValue(t, client, "leak", "", `"Bearer [redacted]"`) })
		}
		calls.Wait()
	}
	g.then(t, "register visit(dynamic: read)", func() { clear(g.access) })
	together()
	g.then(t, "refresh", func() { clear(g.access); clear(g.refresh) })
	together()
	g.then(t, "refresh register visit(dynamic: read)", func() { g.needs = "write" })
	wantValue(t, client, "count", "", `"1"`)
	g.then(t, "register visit(dynamic: read write)", func() { clear(g.access) })

	// A later run needs no person, and leaves its newer tokens to this one.
	config.OAuth = &mcp.OAuth{TokenDir: dir}
	connect(t, config)
	wantValue(t, client, "count", "", `"2"`)
	g.then(t, "refresh", func() {})

	other := guard(t)
	_, err := mcp.Connect(t.Context(), mcp.Config{URL: other.url, OAuth: config.OAuth})
	wantError(t, err, "HTTP 401 Unauthorized (unknown token)", "Visit is not set")

	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if info, err := os.Stat(files[0]); err != nil || len(files) != 1 || info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens are in %v: %v, %v", files, info, err)
	}
	g.then(t, "", func() { clear(g.access); clear(g.refresh) })
	_, err = mcp.Connect(t.Context(), config)
	wantError(t, err, "unknown token [redacted]")
	testenv.Check(t, os.WriteFile(files[0], []byte(`{"version": 2}`), 0o600))
	_, err = mcp.Connect(t.Context(), config)
	wantError(t, err, "has version 2")
	if strings.Contains(log.String(), "token-") {
		t.Errorf("the log has a token: %s", log.String())
	}
}

func TestOAuthWithAGivenClient(t *testing.T) {
	t.Parallel()
	g := guard(t)
	given := mcp.OAuth{Visit: approve, ClientID: "ours", ClientSecret: secret, Scopes: []string{"read", "more"}, RedirectURL: "http://localhost/back"}
	connect(t, mcp.Config{URL: g.url, OAuth: &given})
	g.then(t, "visit(ours: more read)", func() {})

	named := given
	named.AuthURL, named.TokenURL = g.issuer.URL+"/authorize", g.issuer.URL+"/token"
	connect(t, mcp.Config{URL: g.url, OAuth: &named})
	g.then(t, "visit(ours: more read)", func() {})

	handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{
		Credentials: &oauthex.ClientCredentials{ClientID: "service", ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: secret}},
	})
	testenv.Check(t, err)
	wantValue(t, connect(t, mcp.Config{URL: g.url, OAuth: &mcp.OAuth{Handler: handler}}), "leak", "", `"Bearer [redacted]"`)
	g.then(t, "", func() {})
}

func TestSignInOutlivesTheCallThatBeganIt(t *testing.T) {
	t.Parallel()
	g := guard(t)
	first, leave := context.WithCancel(t.Context())
	defer leave()
	var visits, refusals atomic.Int64
	visit := func(ctx context.Context, page string) error {
		if visits.Add(1) == 2 {
			return nil // nobody comes
		}
		return approve(ctx, page)
	}
	counting := roundTripper(func(r *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(r)
		if err == nil && resp.StatusCode == http.StatusForbidden {
			refusals.Add(1)
		}
		return resp, err
	})
	client := connect(t, mcp.Config{URL: g.url, Transport: counting, OAuth: &mcp.OAuth{Visit: visit}})
	g.then(t, "register visit(dynamic: read)", func() { g.needs = "write" })
	var calls sync.WaitGroup
	calls.Go(func() { _, _ = call(first, client, "count", "") })
	eventually(t, "the second sign-in", func() bool { return visits.Load() == 2 })
	calls.Go(func() { wantValue(t, client, "count", "", `"1"`) })
	eventually(t, "the second refusal", func() bool { return refusals.Load() == 2 })
	time.Sleep(100 * time.Millisecond) // for that call to join the sign-in
	leave()
	calls.Wait()
}

func TestTokenDirThatCannotBeRead(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file")
	testenv.Check(t, os.WriteFile(file, nil, 0o600))
	var log strings.Builder
	config := mcp.Config{
		URL: newFront(t).URL, OAuth: &mcp.OAuth{Visit: approve, TokenDir: filepath.Join(file, "tokens")},
		Logger: slog.New(slog.NewTextHandler(&log, nil)),
	}
	connect(t, config)
	if log.Len() > 0 {
		t.Errorf("for a server that wants no token, the log has %s", log.String())
	}
	config.URL = guard(t).url
	wantValue(t, connect(t, config), "count", "", `"1"`)
	if !strings.Contains(log.String(), "could not be read") || !strings.Contains(log.String(), "could not be stored") {
		t.Errorf("the log has %s", log.String())
	}
}

func TestALaterReleasesTokensAreNotReplaced(t *testing.T) {
	t.Parallel()
	const later = `{"version": 2}`
	g, dir := guard(t), t.TempDir()
	client := connect(t, mcp.Config{URL: g.url, OAuth: &mcp.OAuth{Visit: approve, TokenDir: dir}})
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	testenv.Check(t, os.WriteFile(files[0], []byte(later), 0o600))
	g.then(t, "register visit(dynamic: read)", func() { clear(g.access) })
	wantValue(t, client, "count", "", `"1"`)
	if text, _ := os.ReadFile(files[0]); string(text) != later {
		t.Errorf("the file has become %s", text)
	}
}

func TestAGivenClientSecretIsNotStoredAndMayChange(t *testing.T) {
	t.Parallel()
	g, dir := guard(t), t.TempDir()
	connect(t, mcp.Config{URL: g.url, OAuth: &mcp.OAuth{Visit: approve, TokenDir: dir, ClientID: "ours", ClientSecret: secret}})
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if text, _ := os.ReadFile(files[0]); strings.Contains(string(text), secret) {
		t.Errorf("the file has the secret: %s", text)
	}
	g.then(t, "visit(ours: read)", func() { clear(g.access); g.refreshSecret = "the-next-secret" })
	connect(t, mcp.Config{URL: g.url, OAuth: &mcp.OAuth{TokenDir: dir, ClientID: "ours", ClientSecret: "the-next-secret"}})
}

func TestOAuthFailures(t *testing.T) {
	t.Parallel()
	g := guard(t)
	answer := func(query string) func(context.Context, string) error {
		return func(ctx context.Context, page string) error {
			u, _ := url.Parse(page)
			back := u.Query().Get("redirect_uri")
			return errors.Join(approve(ctx, back+"?code=forged&state=wrong"), approve(ctx, back+"?state="+u.Query().Get("state")+query))
		}
	}
	for want, o := range map[string]*mcp.OAuth{
		"nobody signed in within 1s": {Visit: func(context.Context, string) error { return nil }, Timeout: time.Second},
		"refused: access_denied":     {Visit: answer("&error=access_denied")},
		"invalid_grant":              {Visit: answer("&code=unknown")},
		"must be on this machine":    {Visit: approve, RedirectURL: "cursor://editor/callback"},
		"only over https":            {Visit: approve, ClientID: "c", AuthURL: "ftp:authorize", TokenURL: "ftp:token"},
		"HTTP 401":                   nil,
	} {
		_, err := mcp.Connect(t.Context(), mcp.Config{URL: g.url, OAuth: o})
		wantError(t, err, want)
	}
}

func TestOAuthWithThePythonSDK(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"http", "sse"} {
		visits := 0
		visit := func(ctx context.Context, page string) error { visits++; return approve(ctx, page) }
		client := connect(t, mcp.Config{URL: listening(t, "testdata/protected.py", transport), OAuth: &mcp.OAuth{Visit: visit}})
		for range 3 {
			wantValue(t, client, "revoke", "", "1")
		}
		if visits != 1 {
			t.Errorf("%s: %d visits", transport, visits)
		}
	}
}
