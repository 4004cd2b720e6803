package mcp_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
)

// A server that fails often prints its command line or its settings.
func TestErrorsHideSecretsWhereverAFilePutsThem(t *testing.T) {
	t.Setenv("SHOP_TOKEN", secret+"-expanded")
	t.Setenv("MCP_INPUT_GITHUB_PAT", secret+"-typed")
	for _, test := range []struct{ args, env, want string }{
		{`"${SHOP_TOKEN}"`, "", "[redacted]"},
		{`"${input:github-pat}"`, "", "[redacted]"},
		{`"x"`, "id=${SHOP_TOKEN};", "x id=[redacted];"},
		{`"--api-key", "SECRET", "--root", "/srv/documents"`, "", "--api-key [redacted] --root /srv/documents"},
		{`"--api-key=SECRET", "-e", "PASSWORD=SECRET-longer"`, "", "--api-key=[redacted] -e PASSWORD=[redacted]"},
		{`"--header", "Authorization: Basic SECRET"`, "", "--header Authorization: Basic [redacted]"},
		{`"--db=postgres://ann:SECRET%21@127.0.0.1/shop"`, "", "--db=postgres://ann:[redacted]@127.0.0.1/shop"},
		{`"x"`, "http://127.0.0.1/?key=SECRET%2B", "x http://127.0.0.1/?key=[redacted]"},
	} {
		path := filepath.Join(t.TempDir(), "servers.json")
		text := `{"mcpServers": {"s": {"command": "sh", "args": ["-c", "echo $@ $SETTING >&2", "sh", ` + test.args + `], "env": {"SETTING": "` + test.env + `"}}}}`
		testenv.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "SECRET", secret)), 0o600))
		configs, err := mcp.LoadConfig(path)
		testenv.Check(t, err)
		configs[0].Command = testenv.Program(t, "sh")
		_, err = mcp.Connect(t.Context(), configs[0])
		if err == nil || !strings.HasSuffix(err.Error(), "\n"+test.want) {
			t.Errorf("error = %v; want it to end with %q", err, test.want)
		}
	}
}

func TestARefusalIsCutAfterItsSecretsAreHidden(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, strings.Repeat(".", 185)+r.Header.Get("X-Api-Key"), http.StatusUnauthorized)
	}))
	defer server.Close()
	_, err := mcp.Connect(t.Context(), mcp.Config{URL: server.URL, Headers: map[string]string{"X-Api-Key": secret}, OAuth: new(mcp.OAuth)})
	wantError(t, err, ".[redacted]")
}

func TestAKeyInThePathIsHidden(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "Cannot POST "+r.URL.Path, http.StatusNotFound)
	}))
	defer server.Close()
	_, err := mcp.Connect(t.Context(), mcp.Config{URL: server.URL + "/s/" + secret + secret + "/mcp"})
	wantError(t, err, "Cannot POST /s/[redacted]/mcp")
}
