package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
)

// rogue returns the way to a faulty server, which must be gone when the test ends.
func rogue(t *testing.T, fault string) mcp.Config {
	pidFile := filepath.Join(t.TempDir(), "pid")
	t.Cleanup(func() {
		text, _ := os.ReadFile(pidFile)
		if pid, err := strconv.Atoi(string(text)); err == nil {
			wantGone(t, pid)
		}
	})
	return mcp.Config{Name: fault, Command: testenv.Python(t), Args: []string{"-I", "testdata/rogue.py", fault, pidFile}}
}

func TestToolLists(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{
		"pages": "t0 t1 t2", "loop": "t0", "modern": "say bare", "names": "a_b_ a_b a_b_2 final_answer_ print_ class_ _3d",
	} {
		if got := names(connect(t, rogue(t, fault)).Tools()); got != want {
			t.Errorf("%s: tools are %q, want %q", fault, got, want)
		}
	}
}

// In the stateless protocol the SDK answers the second listing from its cache.
func TestListThatIsCached(t *testing.T) {
	t.Parallel()
	client := connect(t, rogue(t, "modern"))
	for range 2 {
		prompts, err := client.Prompts(t.Context())
		if err != nil || len(prompts) != 2 || prompts[0].Name != "first" || prompts[1].Name != "second" {
			t.Errorf("Prompts = %v, %v", prompts, err)
		}
	}
}

func TestOriginalNamesAreSent(t *testing.T) {
	t.Parallel()
	client := connect(t, rogue(t, "names"))
	if got := fmt.Sprint(find(client, "a_b_2").Spec().Params); got != "[x_y_ x_y in_]" {
		t.Errorf("the parameters are %s", got)
	}
	wantValue(t, client, "a_b_2", `{"x_y_":1,"x_y":null,"in_":null,"extra":2}`, `{"a.b":{"x-y":1,"in":null,"extra":2}}`)
}

func TestFailureToStart(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{"crash": "No module named weather", "endless": "does not end", "silent": "no answer in 2s"} {
		t.Run(fault, func(t *testing.T) {
			config := rogue(t, fault)
			if fault == "silent" {
				config.StartTimeout = 2 * time.Second
			}
			_, err := mcp.Connect(t.Context(), config)
			wantError(t, err, "mcp: "+fault+": connecting: ", want)
		})
	}
}

func TestNoiseIsSkipped(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	config := rogue(t, "noise")
	config.MaxBytes, config.Logger = 10_000, slog.New(slog.NewTextHandler(&log, nil))
	wantValue(t, connect(t, config), "say", `{"a":1}`, `{"say":{"a":1}}`)
	if !strings.Contains(log.String(), "Listening...") {
		t.Errorf("the log is %q", log.String())
	}
}

func TestOversizedReplyWithItsIDLast(t *testing.T) {
	t.Parallel()
	config := rogue(t, "id-last")
	config.MaxBytes = 1000
	client := connect(t, config)
	_, err := call(t.Context(), client, "say", `{"size":200000}`)
	wantError(t, err, "the limit is 1000 bytes")
	wantValue(t, client, "say", `{"size":2}`, `"xx"`)
}

func TestServerThatStopsReading(t *testing.T) {
	t.Parallel()
	config := rogue(t, "deaf")
	config.CallTimeout = 300 * time.Millisecond
	client := connect(t, config)
	for range 2 {
		_, err := call(t.Context(), client, "say", `{"a":"`+strings.Repeat("x", 1<<20)+`"}`)
		if wantError(t, err, "calling say: no answer in 300ms"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v is no DeadlineExceeded", err)
		}
	}
}

func TestResultShapes(t *testing.T) {
	t.Parallel()
	client := connect(t, rogue(t, "none"))
	for reply, want := range map[string]string{
		`{"content":[]}`: `null`,
		`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`: `"a\nb"`,
		`{"content":[{"type":"text","text":"a"}],"structuredContent":null}`:   `"a"`,
		`{"structuredContent":{"result":1}}`:                                  `{"result":1}`,
	} {
		wantValue(t, client, "say", `{"reply":`+reply+`}`, want)
	}
	_, err := call(t.Context(), client, "say", `{"reply":{"isError":true,"content":[{"type":"text","text":"no"}],"structuredContent":{"code":7}}}`)
	if failure, ok := errors.AsType[*mcp.ToolError](err); !ok || failure.Text != "no" || string(failure.Value) != `{"code": 7}` {
		t.Errorf("the error is %#v", err)
	}
	wantError(t, err, "no\n{\"code\": 7}")
	_, err = call(t.Context(), client, "say", `{"reply":{"isError":true}}`)
	wantError(t, err, "gave no reason")
}

func TestSeveralServers(t *testing.T) {
	t.Parallel()
	clients, err := mcp.ConnectAll(t.Context(), []mcp.Config{rogue(t, "pages"), rogue(t, "loop")})
	testenv.Check(t, err)
	defer clients.Close()
	tools := clients.Tools("t1")
	if got := names(tools); got != "t0 pages_t1 t2 loop_t0" {
		t.Errorf("the tools are %q", got)
	}
	_, err = mcp.ConnectAll(t.Context(), []mcp.Config{rogue(t, "pages"), rogue(t, "crash")})
	wantError(t, err, "mcp: crash: connecting")
}

func TestWrongEndpoints(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 404 Not Found":                      http.NotFound,
		"HTTP 200 OK, and no MCP message: <html>": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"bad key [redacted]": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "bad key "+r.Header.Get("X-Api-Key"), http.StatusUnauthorized)
		},
		"edirect": http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP,
	} {
		server := httptest.NewServer(handler)
		_, err := mcp.Connect(t.Context(), mcp.Config{URL: server.URL + "/private-path", Headers: map[string]string{"X-Api-Key": secret}})
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "private-path") {
			t.Errorf("the error shows the URL: %v", err)
		}
		server.Close()
	}
}
