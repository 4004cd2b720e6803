package mcpflags

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

func Example() {
	p := cli.New("", []string{"--mcp-stdio", `DEBUG=1 python "my server.py"`})
	flags := Add(p)
	p.Parse(0)
	configs := flags.configs()
	fmt.Printf("%s %s %q %v\n", configs[0].Env["DEBUG"], configs[0].Command, configs[0].Args, p.Check())
	// Output: 1 python ["my server.py"] <nil>
}

func TestBadFlags(t *testing.T) {
	for want, args := range map[string][]string{
		"not closed":       {"--mcp-stdio", `python "x`},
		"names no program": {"--mcp-stdio", "A=1"},
		"takes a URL":      {"--mcp-server", "localhost:8000"},
		"exactly one":      {"--mcp-header", "A: b"},
		"absent.json":      {"--mcp-config", "absent.json"},
		"--mcp-timeout":    {"--mcp-timeout", "-1"},
	} {
		p := cli.New("", args)
		flags := Add(p)
		p.Parse(0)
		if err := p.Check(); err != nil {
			t.Fatal(args, err)
		}
		flags.Connect(t.Context(), "")
		if err := p.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v; want %q", args, err, want)
		}
	}
}

func TestUnattendedSignInEnds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/mcp":
			w.WriteHeader(http.StatusUnauthorized)
		case "/register":
			w.WriteHeader(http.StatusCreated)
			fmt.Fprint(w, `{"client_id": "new"}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	p := cli.New("", []string{"--mcp-server", server.URL + "/mcp", "--mcp-timeout", "2"})
	flags := Add(p)
	p.Parse(0)
	flags.Connect(t.Context(), "")
	if err := p.Check(); !strings.Contains(fmt.Sprint(err), "nobody signed in") {
		t.Errorf("error = %v", err)
	}
}
