package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

// A world stands in for all that is around a proxy. It connects nowhere.
type world struct {
	*Proxy
	answers        string         // the addresses of every name
	server         func(net.Conn) // nil if nothing answers
	asked, dialled []string
	notes          []string
}

func newWorld(answers string, hosts ...string) *world {
	w := &world{answers: answers}
	w.Proxy, _ = New(sandbox.Config{AllowHosts: hosts, Resolver: w}, w)
	w.own = func() []netip.Addr { return []netip.Addr{netip.MustParseAddr("9.0.0.9")} }
	w.upstream = http.ProxyURL(nil)
	w.dial = func(_ context.Context, _, address string) (net.Conn, error) {
		w.dialled = append(w.dialled, address)
		if w.server == nil {
			return nil, errors.New("no route to " + address)
		}
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			w.server(theirs)
		}()
		return ours, nil
	}
	return w
}

func (w *world) LookupNetIP(_ context.Context, _, name string) (addrs []netip.Addr, _ error) {
	w.asked = append(w.asked, name)
	for addr := range strings.FieldsSeq(w.answers) {
		addrs = append(addrs, netip.MustParseAddr(addr))
	}
	return addrs, nil
}

func (w *world) Reached(string)     {}
func (w *world) Failed(note string) { w.notes = append(w.notes, note) }

type client struct {
	io.Reader
	io.Writer
}

func (client) CloseWrite() error { return nil }

func (w *world) ask(t *testing.T, request string) string {
	var answer bytes.Buffer
	w.Serve(t.Context(), client{strings.NewReader(request), &answer})
	return answer.String()
}

const connect = "CONNECT a.test:443 HTTP/1.1\r\n\r\n"

func TestOnlyJudgedAddressesAreDialled(t *testing.T) {
	for _, c := range []struct{ answers, dialled, want string }{
		{"169.254.169.254", "", "403 Forbidden"},
		{"::ffff:192.168.0.1", "", "resolves to a private address"},
		{"9.0.0.9", "", "an address of the sandbox's host"},
		{"10.0.0.2", "", "private"}, // which is allowed at another port
		{"", "", "does not resolve"},
		{"10.0.0.1", "10.0.0.1:443", "502 Bad Gateway"},
		{"127.0.0.1 9.0.0.1 10.9.9.9 2600::1", "9.0.0.1:443 [2600::1]:443", "could not connect to a.test:443: the connection failed."},
	} {
		w := newWorld(c.answers, "a.test", "10.0.0.1", "10.0.0.2:81")
		answer := w.ask(t, connect)
		if !strings.Contains(answer, c.want) || strings.Join(w.dialled, " ") != c.dialled || len(w.asked) != 1 {
			t.Errorf("%+v: looked up %q, dialled %q, and answered %q", c, w.asked, w.dialled, answer)
		}
		if len(w.notes) != 1 || !strings.Contains(answer, w.notes[0]) {
			t.Errorf("%+v: the notes are %q", c, w.notes)
		}
	}
}

func TestBadRequests(t *testing.T) {
	for _, request := range []string{
		"\x16\x03\x01", "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", "GET ftp://a.test/ HTTP/1.1\r\n\r\n", "CONNECT a.test HTTP/1.1\r\n\r\n",
		"GET http://0x7f.1/ HTTP/1.1\r\n\r\n", "GET http://a.test/ HTTP/1.1\r\nA: " + strings.Repeat("a", maxHead) + "\r\n\r\n",
	} {
		w := newWorld("9.0.0.1", "a.test")
		if answer := w.ask(t, request); !strings.HasPrefix(answer, "HTTP/1.1 400") || w.asked != nil || w.dialled != nil {
			t.Errorf("%.50q: %q", request, answer)
		}
	}
}

func TestRequestReachesItsServer(t *testing.T) {
	w := newWorld("9.0.0.1", "a.test")
	w.server = func(conn net.Conn) {
		r, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil {
			t.Error(err)
			return
		}
		body, _ := io.ReadAll(r.Body)
		if r.RequestURI != "/a%2Fb?c=d" || r.Host != "a.test" || !r.Close || len(r.Header) != 2 || r.Header.Get("Kept") != "1" || string(body) != "body" {
			t.Errorf("the server got %+v with %q", r, body)
		}
		fmt.Fprint(conn, "the answer")
	}
	answer := w.ask(t, "POST http://a.test/a%2Fb?c=d HTTP/1.1\r\nHost: other.test\r\nKept: 1\r\nProxy-Connection: keep-alive\r\n"+
		"Transfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n")
	if answer != "the answer" || !slices.Equal(w.dialled, []string{"9.0.0.1:80"}) {
		t.Errorf("dialled %q, and answered %q", w.dialled, answer)
	}
}

func TestUpstreamProxy(t *testing.T) {
	for status, want := range map[string]string{"200 OK": "established\r\n\r\ngreeting", "407 secret": "own proxy: it answered with status 407"} {
		w := newWorld("9.0.0.1", "a.test")
		w.upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: "upstream.test:3128", User: url.UserPassword("me", "secret")})
		w.server = func(conn net.Conn) {
			r, err := http.ReadRequest(bufio.NewReader(conn))
			if err != nil || r.RequestURI != "9.0.0.1:443" || r.Header.Get("Proxy-Authorization") != "Basic bWU6c2VjcmV0" {
				t.Errorf("the upstream proxy got %+v, %v", r, err)
			}
			fmt.Fprint(conn, "HTTP/1.1 "+status+"\r\n\r\ngreeting")
		}
		answer := w.ask(t, connect)
		if !strings.Contains(answer, want) || strings.Contains(answer, "secret") || !slices.Equal(w.dialled, []string{"upstream.test:3128"}) {
			t.Errorf("dialled %q, and answered %q", w.dialled, answer)
		}
	}
}

// Whatever a client says, nothing but the allowed host is looked up or dialled.
func FuzzServe(f *testing.F) {
	f.Add(connect)
	f.Add("GET http://a.test@b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n")
	f.Fuzz(func(t *testing.T, request string) {
		w := newWorld("9.0.0.1", "a.test:443")
		w.ask(t, request)
		if got := strings.Join(slices.Concat(w.asked, w.dialled), " "); got != "" && got != "a.test 9.0.0.1:443" {
			t.Errorf("%q led to %s", request, got)
		}
	})
}
