package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
)

func pid(t *testing.T, client *mcp.Client) int {
	t.Helper()
	var pids []int
	value, err := call(t.Context(), client, "pids", "")
	testenv.Check(t, errors.Join(err, value.Decode(&pids)))
	return pids[0]
}

func TestServerThatRestarts(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			config := peer(t, transport)
			config.Transport = &http.Transport{DisableKeepAlives: true} // so that no call races a closing connection
			client := connect(t, config)
			ledger := filepath.Join(t.TempDir(), "ledger")
			entry := func(text string, die bool) string {
				return fmt.Sprintf(`{"path":%q,"text":%q,"die":%t}`, ledger, text, die)
			}
			first := pid(t, client)

			_, err := call(t.Context(), client, "record", entry("!", true))
			if wantError(t, err, "may have run, and was not sent again"); !errors.Is(err, mcp.ErrMayHaveRun) {
				t.Errorf("%v is no ErrMayHaveRun", err)
			}
			wantGone(t, first)
			if u, _ := url.Parse(config.URL); transport != "stdio" {
				listening(t, "testdata/server.py", transport, u.Port())
			}
			var calls sync.WaitGroup
			var pids [6]int
			var notes [6]string
			for i := range pids {
				calls.Go(func() {
					result, err := find(client, "record").Call(t.Context(), agent.ToolCall{Args: []byte(entry(".", false))})
					if err := errors.Join(err, result.Value.Decode(&pids[i])); err != nil {
						t.Error(err)
					}
					notes[i] = strings.Join(result.Notes, "")
				})
			}
			calls.Wait()
			if text, _ := os.ReadFile(ledger); string(text) != "!......" {
				t.Errorf("the calls that ran are %q", text)
			}
			if second := pid(t, client); second == first || pids != [6]int{second, second, second, second, second, second} {
				t.Errorf("after %d, the calls went to %v and %d", first, pids, second)
			}

			_, err = call(t.Context(), client, "refuse", "")
			wantError(t, err, "out of stock")
			if _, ok := errors.AsType[*mcp.ToolError](err); !ok {
				t.Errorf("%v is no ToolError", err)
			}
			if told := strings.Join(notes[:], "") + err.Error(); strings.Count(told, "The server has restarted") != 1 {
				t.Errorf("the model is to be told once: %s", told)
			}
		})
	}
}

func TestServerThatDiesIdleAndStaysBroken(t *testing.T) {
	t.Parallel()
	starts := filepath.Join(t.TempDir(), "starts")
	config := rogue(t, "none")
	const script = `echo >>"$0"; [ $(wc -l <"$0") -le 2 ] || { echo out of order >&2; exit 1; }; exec "$@"`
	config.Command, config.Args = testenv.Program(t, "sh"), append([]string{"-c", script, starts, config.Command}, config.Args...)
	client := connect(t, config)
	kill := func() {
		var pid int
		text, _ := os.ReadFile(config.Args[len(config.Args)-1])
		_, err := fmt.Sscan(string(text), &pid)
		testenv.Check(t, err)
		process, err := os.FindProcess(pid)
		testenv.Check(t, errors.Join(err, process.Kill()))
		wantGone(t, pid)
	}
	kill()
	wantValue(t, client, "say", `{"a":1}`, `{"say":{"a":1}}`)
	kill()
	_, err := call(t.Context(), client, "say", "")
	if wantError(t, err, "exit status 1", "out of order", "did not get the call"); errors.Is(err, mcp.ErrMayHaveRun) {
		t.Errorf("a call that was never sent: %v", err)
	}
	if text, _ := os.ReadFile(starts); len(text) != 2+4 {
		t.Errorf("the server was started %d times", len(text))
	}
}

// A front stands before a server with a counter for each session, and can take one call's place.
type front struct {
	*httptest.Server
	next atomic.Pointer[func(w http.ResponseWriter, r *http.Request, server http.Handler)]
}

func countingServer(*http.Request) *sdk.Server {
	var n atomic.Int64
	server := sdk.NewServer(&sdk.Implementation{Name: "counter"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "count"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint(n.Add(1))}}}, nil, nil
	})
	return server
}

func newFront(t *testing.T) *front {
	f, server := new(front), sdk.NewStreamableHTTPHandler(countingServer, nil)
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if next := f.next.Swap(nil); next != nil {
			(*next)(w, r, server)
			return
		}
		server.ServeHTTP(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

func TestWhichCallsAreSentAgain(t *testing.T) {
	t.Parallel()
	type fault = func(http.ResponseWriter, *http.Request, http.Handler)
	reply := func(status int, text string) fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, text, status) }
	}
	after := func(f fault) fault {
		return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			server.ServeHTTP(httptest.NewRecorder(), r)
			f(w, r, server)
		}
	}
	for name, test := range map[string]struct {
		fault        fault
		second, last string // of three calls
	}{
		"404":         {reply(404, "session not found"), "1", "2"},
		"400":         {reply(400, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"},"id":null}`), "1", "2"},
		"another 400": {reply(400, "too long"), "declined", "2"},
		"429":         {reply(429, "slow down"), "declined", "2"},
		"502":         {after(reply(502, "bad gateway")), "may have run", "3"},
		"cut":         {after(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }), "may have run", "3"},
	} {
		f := newFront(t)
		client := connect(t, mcp.Config{URL: f.URL})
		wantValue(t, client, "count", "", `"1"`)
		f.next.Store(&test.fault)
		value, err := call(t.Context(), client, "count", "")
		got := value.String()
		if err != nil {
			got = map[bool]string{true: "may have run", false: "declined"}[errors.Is(err, mcp.ErrMayHaveRun)]
		}
		last, _ := call(t.Context(), client, "count", "")
		if got != test.second || last.String() != test.last {
			t.Errorf("%s: the calls gave %s (%v) and %s; want %s and %s", name, got, err, last, test.second, test.last)
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestRefusedConnectionKeepsTheSession(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(nil)
	gone.Close()
	var refusals atomic.Int64
	client := connect(t, mcp.Config{URL: newFront(t).URL, Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if refusals.Add(-1) >= 0 {
			r = r.Clone(r.Context())
			r.URL.Host = gone.Listener.Addr().String()
		}
		return http.DefaultTransport.RoundTrip(r)
	})})
	wantValue(t, client, "count", "", `"1"`)
	refusals.Store(2)
	wantValue(t, client, "count", "", `"2"`)
}

// The server has the call, and then refuses to resume the stream of its reply.
func TestAReplyThatCannotBeResumed(t *testing.T) {
	t.Parallel()
	testenv.Long(t)
	const refusal = `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Bad Request: no event store"}}`
	f := newFront(t)
	for _, fault := range []func() (*http.Response, error){
		func() (*http.Response, error) { return nil, errors.New("the network is down") },
		func() (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(refusal))}, nil
		},
	} {
		client := connect(t, mcp.Config{URL: f.URL + "/private-path", Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet {
				return fault()
			}
			return http.DefaultTransport.RoundTrip(r)
		})})
		f.next.Store(new(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "id: 1\nretry: 1\ndata:\n\n")
		}))
		_, err := call(t.Context(), client, "count", "")
		if !errors.Is(err, mcp.ErrMayHaveRun) || strings.Contains(err.Error(), "private-path") {
			t.Errorf("error = %v", err)
		}
		wantValue(t, client, "count", "", `"1"`)
	}
}

func TestARefusedMessageKeepsAnSSESession(t *testing.T) {
	t.Parallel()
	var refuse atomic.Bool
	tools := sdk.NewSSEHandler(countingServer, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refuse.Swap(false) {
			http.Error(w, "slow down", http.StatusTooManyRequests)
			return
		}
		tools.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	client := connect(t, mcp.Config{URL: server.URL, SSE: true})
	wantValue(t, client, "count", "", `"1"`)
	refuse.Store(true)
	_, err := call(t.Context(), client, "count", "")
	wantError(t, err, "slow down")
	wantValue(t, client, "count", "", `"2"`)
}

func TestSSEMessagesStayAtTheirOrigin(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a message went elsewhere") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "event: endpoint\ndata: "+elsewhere.URL+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	_, err := mcp.Connect(t.Context(), mcp.Config{URL: server.URL, SSE: true, Headers: map[string]string{"X-Api-Key": secret}})
	wantError(t, err, "another origin")
}
