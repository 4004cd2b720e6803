package release

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
)

// inProcess serves requests without a socket, so the sample's URLs need no port.
type inProcess http.HandlerFunc

func (serve inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	serve(w, r)
	return w.Result(), nil
}

// The sample holds made-up tokens, of which the first has expired. The name of its file is
// part of the format: with another, every user would have to sign in again.
func TestMCPTokensVersion1(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS("testdata/mcp-tokens-1")))
	server := sdk.NewServer(&sdk.Implementation{Name: "sample"}, nil)
	tools := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{JSONResponse: true})
	var refreshes []string
	transport := inProcess(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			testenv.Check(t, r.ParseForm())
			refreshes = append(refreshes, r.PostForm.Encode())
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token": "next-access", "token_type": "Bearer", "expires_in": 3600}`)
		case r.Header.Get("Authorization") == "Bearer next-access":
			tools.ServeHTTP(w, r)
		default:
			t.Errorf("%s %s has the token %q", r.Method, r.URL, r.Header.Get("Authorization"))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	client, err := mcp.Connect(t.Context(), mcp.Config{URL: "http://127.0.0.1/mcp", Transport: transport, OAuth: &mcp.OAuth{TokenDir: dir}})
	testenv.Check(t, err)
	defer client.Close()
	const want = "client_id=sample-client&client_secret=sample-secret&grant_type=refresh_token&refresh_token=sample-refresh" +
		"&resource=http%3A%2F%2F127.0.0.1%2Fmcp"
	if len(refreshes) != 1 || refreshes[0] != want {
		t.Errorf("the refreshes are %q", refreshes)
	}
}
