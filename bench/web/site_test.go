package web_test

import (
	"cmp"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

var (
	contains = testrepo.Contains
	sums     = testrepo.Files{"calc.py": "def add(a, b):\n    return a - b\n"}
)

const mend = `edit_file("calc.py", "a - b", "a + b")` + "\n"

func script(steps ...string) *providertest.Script {
	model := providertest.New()
	for _, code := range steps {
		model.Say("```python\n" + code + "\n```")
	}
	return model
}

// A site is a workspace, as a client without a script sees it. The tests with a browser are those of examples/workspace.
type site struct {
	testing.TB
	handler *web.Handler
	url     string
	close   func()
}

// serve opens a workspace. If there is a model, it has every name, and there is a sandbox.
func serve(t testing.TB, model provider.Provider, o web.Options) *site {
	t.Helper()
	o.Data, o.Getenv = cmp.Or(o.Data, t.TempDir()), func(string) string { return "" }
	if model != nil {
		o.Opener, o.Models = testbox.Rlimit(t).Opener, []string{"m"}
		o.Provider = func(string) (provider.Provider, error) { return model, nil }
	}
	handler, err := web.Open(o)
	testenv.Check(t, err)
	server := httptest.NewServer(handler)
	s := &site{t, handler, server.URL, sync.OnceFunc(func() { testenv.Check(t, handler.Close()); server.Close() })}
	t.Cleanup(s.close)
	return s
}

// send makes a request with headers as "Name: value", and follows no redirect.
func (s *site) send(method, path, form string, headers ...string) (*http.Response, string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(form))
	testenv.Check(s, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	testenv.Check(s, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testenv.Check(s, err)
	return response, string(body)
}

func (s *site) bearer() string { return "Authorization: Bearer " + s.handler.Token() }

// get returns the status and the body, without the escapes of HTML.
func (s *site) get(path string) string {
	s.Helper()
	response, body := s.send(http.MethodGet, path, "", s.bearer())
	return response.Status + "\n" + html.UnescapeString(body)
}

// post sends fields, each a name and a value. It returns the next address, or else what get would.
func (s *site) post(path string, fields ...string) string {
	s.Helper()
	form := url.Values{}
	for field := range slices.Chunk(fields, 2) {
		form.Set(field[0], field[1])
	}
	response, body := s.send(http.MethodPost, path, form.Encode(), s.bearer())
	return cmp.Or(response.Header.Get("Location"), response.Status+"\n"+html.UnescapeString(body))
}

// await returns the page at path once it holds text.
func (s *site) await(path, text string) (page string) {
	s.Helper()
	defer func() {
		if s.Failed() {
			s.Log(page)
		}
	}()
	testforge.Await(s, text, func() bool {
		page = s.get(path)
		return strings.Contains(page, text)
	})
	return page
}

// job imports a folder, and returns the address of a new job on it.
func (s *site) job(dir string) string {
	s.Helper()
	return s.post(s.post("/repos", "source", dir)+"/issues", "issue", "add subtracts")
}

// round runs a round to its end, and returns the job's page.
func (s *site) round(job string, fields ...string) string {
	s.Helper()
	contains(s, s.post(job+"/rounds", append(fields, "model", "m")...), job+"#end")
	s.get(job + "/stream")
	return s.get(job)
}
