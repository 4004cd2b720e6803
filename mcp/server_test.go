package mcp_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
)

func sample() mcp.Server {
	type swap struct {
		Text string `json:"text"`
		Old  string `json:"old"`
		New  string `json:"new"`
	}
	type echo struct {
		Value agent.Value `json:"value,omitempty"`
	}
	read := func(_ context.Context, uri string) ([]mcp.Content, error) {
		return []mcp.Content{{Text: "at " + uri}}, nil
	}
	return mcp.Server{
		Instructions: "Count things.",
		Tools: []agent.Tool{
			agent.NewTool("swap", "Swap.", func(_ context.Context, in swap) (string, error) {
				return strings.ReplaceAll(in.Text, in.Old, in.New), nil
			}),
			agent.NewTool("echo", "", func(_ context.Context, in echo) (any, error) { return in.Value, nil }),
			draw(),
		},
		Resources: []mcp.Resource{{URI: "doc://readme", Read: read}, {URI: "doc://page/{n}", Read: read}},
		Prompts: []mcp.Prompt{{Name: "greet", Args: []mcp.PromptArg{{Name: "who", Required: true}},
			Get: func(_ context.Context, args map[string]string) ([]provider.Message, error) {
				return []provider.Message{{Text: "Hello, " + args["who"]}}, nil
			}}},
	}
}

// counting gives each client a counter of its own.
func counting(s mcp.Server) mcp.Server {
	s.OpenSession = func(context.Context, mcp.SessionRequest) (mcp.Session, error) {
		var n atomic.Int64
		count := agent.NewTool("count", "", func(context.Context, struct{}) (int64, error) { return n.Add(1), nil })
		return mcp.Session{Tools: []agent.Tool{count}}, nil
	}
	return s
}

func serve(t *testing.T, s mcp.Server) (url string, stop func()) {
	l, err := s.Listen(":0")
	testenv.Check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- s.Serve(ctx, l) }()
	stop = sync.OnceFunc(func() { cancel(); testenv.Check(t, <-done) })
	t.Cleanup(stop)
	return "http://" + l.Addr().String() + "/mcp", stop
}

func TestPythonClient(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	testenv.Check(t, err)
	s := sample()
	s.Token = secret
	shared, _ := serve(t, s)
	sessions, _ := serve(t, counting(s))
	for name, test := range map[string]struct {
		target   []string
		versions string
	}{
		"stdio":         {[]string{self}, "2026-07-28\n2025-11-25\n"},
		"http":          {[]string{shared, secret}, "2026-07-28\n2025-11-25\n"},
		"http sessions": {[]string{sessions, secret}, "2025-11-25\n2025-11-25\n"},
	} {
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), testenv.Python(t), append(append([]string{"testdata/client.py"}, test.target...), "auto", "legacy")...)
		cmd.Stderr = &stderr
		if out, err := cmd.Output(); err != nil || string(out) != test.versions {
			t.Errorf("%s: %v, with versions %q\n%s", name, err, out, &stderr)
		}
	}
}

func TestWholeTextCrossesIfThereIsRoom(t *testing.T) {
	whole := strings.Repeat("long ", 1000)
	url, _ := serve(t, mcp.Server{Tools: []agent.Tool{agent.NewTool("read", "", func(context.Context, struct{}) (agent.Report, error) {
		return agent.Report{Text: "short", Whole: whole}, nil
	})}})
	for room, want := range map[int]string{0: whole, 4000: ""} {
		result, err := find(connect(t, mcp.Config{URL: url, MaxBytes: room}), "read").Call(t.Context(), agent.ToolCall{})
		if err != nil || result.Value.String() != "short" || result.Whole != want {
			t.Errorf("with MaxBytes %d: %s and %d bytes, %v", room, result.Value, len(result.Whole), err)
		}
	}
}

func TestToolsWorkAlikeOverMCP(t *testing.T) {
	url, _ := serve(t, sample())
	client := connect(t, mcp.Config{URL: url})
	for _, value := range []string{`null`, `""`, `"[1]"`, `1.5`, `false`, `[]`, `{}`, `{"result":1}`, `{"z":1,"a":[null]}`, `12345678901234567890`} {
		wantValue(t, client, "echo", `{"value":`+value+`}`, value)
	}
	local, remote := sample().Tools[0].Spec(), find(client, "swap").Spec()
	if strings.Join(remote.Params, " ") != "text old new" || string(remote.Returns) != string(local.Returns) || remote.Description != "Swap." {
		t.Errorf("the spec became %+v", remote)
	}
	_, err := call(t.Context(), client, "swap", `{"text":"`+strings.Repeat("x", 9<<20)+`"}`)
	wantError(t, err, "calling swap")
	wantValue(t, client, "swap", `{"text":"ab","old":"a","new":"c"}`, `"cb"`)
}

// tracked counts the sessions that are open, and adds a tool that waits for ever.
func tracked(open *atomic.Int64, waiting chan<- bool) mcp.Server {
	wait := agent.NewTool("wait", "", func(ctx context.Context, _ struct{}) (any, error) {
		waiting <- true
		<-ctx.Done()
		return nil, ctx.Err()
	})
	return mcp.Server{Tools: []agent.Tool{wait}, OpenSession: func(ctx context.Context, r mcp.SessionRequest) (mcp.Session, error) {
		session, err := counting(mcp.Server{}).OpenSession(ctx, r)
		open.Add(1)
		session.Close = func() error { open.Add(-1); return nil }
		return session, err
	}}
}

func TestSessions(t *testing.T) {
	t.Parallel()
	var open atomic.Int64
	waiting := make(chan bool)
	s := tracked(&open, waiting)
	s.MaxSessions = 2
	url, stop := serve(t, s)
	a, b := connect(t, mcp.Config{URL: url}), connect(t, mcp.Config{URL: url})
	wantValue(t, a, "count", "", "1")
	wantValue(t, a, "count", "", "2")
	wantValue(t, b, "count", "", "1")
	_, err := mcp.Connect(t.Context(), mcp.Config{URL: url})
	wantError(t, err, "it takes 2 clients at once")
	a.Close()
	eventually(t, "the end of a session", func() bool { return open.Load() == 1 })
	wantValue(t, connect(t, mcp.Config{URL: url}), "count", "", "1")

	var pending sync.WaitGroup
	pending.Go(func() {
		if _, err := call(t.Context(), b, "wait", ""); err == nil {
			t.Error("a call outlived its server")
		}
	})
	<-waiting
	if stop(); open.Load() != 0 {
		t.Errorf("%d sessions are open after Serve", open.Load())
	}
	pending.Wait()
}

func TestIdleSessionEnds(t *testing.T) {
	t.Parallel()
	var open atomic.Int64
	s := tracked(&open, nil)
	s.IdleTimeout = 4 * time.Second
	url, _ := serve(t, s)
	client := connect(t, mcp.Config{URL: url})
	eventually(t, "the end of the session", func() bool { return open.Load() == 0 })
	wantValue(t, client, "count", "", "1") // in a new one
}

func TestFailedSessionFreesItsPlace(t *testing.T) {
	url, _ := serve(t, mcp.Server{MaxSessions: 1, OpenSession: func(_ context.Context, r mcp.SessionRequest) (mcp.Session, error) {
		return mcp.Session{}, errors.New("no sandbox for " + r.Client)
	}})
	for range 2 {
		_, err := mcp.Connect(t.Context(), mcp.Config{URL: url})
		wantError(t, err, "no sandbox for agentsmith")
	}
}

// outside is a loopback listener that claims another address.
type outside struct{ net.Listener }

func (outside) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 1} }

func TestOnlyLoopbackWithoutToken(t *testing.T) {
	for _, addr := range []string{"0.0.0.0:0", "[::]:0"} {
		_, err := mcp.Server{}.Listen(addr)
		wantError(t, err, "needs a bearer token")
	}
	l, err := mcp.Server{}.Listen("0")
	if testenv.Check(t, err); !strings.HasPrefix(l.Addr().String(), "127.0.0.1:") {
		t.Errorf("a bare port binds %v", l.Addr())
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, mcp.Server{}.Serve(ended, outside{l}), "needs a bearer token")
	testenv.Check(t, mcp.Server{Token: secret}.Serve(ended, outside{l}))
}

func TestHTTPGuards(t *testing.T) {
	open, _ := serve(t, mcp.Server{})
	locked, _ := serve(t, mcp.Server{Token: secret})
	for _, test := range []struct {
		url, header, value string
		want               int
	}{
		{open, "X-Other", "", 200}, {open, "Origin", "http://other.test", 403}, {open, "Host", "other.test", 403},
		{locked, "X-Other", "", 401}, {locked, "Authorization", "Bearer wrong", 401}, {locked, "Authorization", "bearer " + secret, 200},
	} {
		req, err := http.NewRequest("POST", test.url, strings.NewReader(hello))
		testenv.Check(t, err)
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, test.header: {test.value}}
		req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
		resp, err := http.DefaultClient.Do(req)
		testenv.Check(t, err)
		if resp.Body.Close(); resp.StatusCode != test.want {
			t.Errorf("%s: %s gets %d, want %d", test.header, test.value, resp.StatusCode, test.want)
		}
	}
}

const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

func TestStdioAnswersBadLines(t *testing.T) {
	var out strings.Builder
	long := `{"jsonrpc":"2.0","id":"big","params":"` + strings.Repeat("x", 9<<20) + `"}`
	testenv.Check(t, sample().ServeStdio(t.Context(), strings.NewReader("hello?\n"+long+"\n"), &out))
	wantError(t, errors.New(out.String()), `"id":null,"error":{"code":-32700`, `"id":"big","error"`, "too large")
}

func TestStdioAnswersPipedCalls(t *testing.T) {
	slow := agent.NewTool("slow", "", func(ctx context.Context, _ struct{}) (string, error) {
		time.Sleep(100 * time.Millisecond)
		return "worth the wait", ctx.Err()
	})
	var out strings.Builder
	in := hello + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"slow"}}`
	testenv.Check(t, mcp.Server{Tools: []agent.Tool{slow}}.ServeStdio(t.Context(), strings.NewReader(in), &out))
	wantError(t, errors.New(out.String()), `"id":1,"result"`, "worth the wait")
}

func TestBadServer(t *testing.T) {
	s := sample()
	for want, bad := range map[string]mcp.Server{
		"used twice": {Tools: append(s.Tools, s.Tools[0])}, "is nil": {Tools: []agent.Tool{nil}},
		"has no Read": {Resources: []mcp.Resource{{URI: "a://b"}}}, "has no Get": {Prompts: []mcp.Prompt{{Name: "p"}}},
		"a://{": {Resources: []mcp.Resource{{URI: "a://{", Read: s.Resources[0].Read}}},
	} {
		wantError(t, bad.ServeStdio(t.Context(), strings.NewReader(""), io.Discard), want)
	}
}

func TestSessionThatCannotBeUsedFreesItsPlace(t *testing.T) {
	var opened, closed atomic.Int64
	s := sample()
	s.MaxSessions = 1
	s.OpenSession = func(context.Context, mcp.SessionRequest) (mcp.Session, error) {
		if opened.Add(1) == 1 {
			panic("no room")
		}
		return mcp.Session{Tools: sample().Tools, Close: func() error { closed.Add(1); return nil }}, nil
	}
	url, _ := serve(t, s)
	for _, want := range []string{"panic: no room", "used twice", "used twice"} {
		_, err := mcp.Connect(t.Context(), mcp.Config{URL: url})
		wantError(t, err, want)
	}
	if closed.Load() != 2 {
		t.Errorf("%d sessions were closed, want 2", closed.Load())
	}
}
