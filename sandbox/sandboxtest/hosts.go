package sandboxtest

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed hosts.py
var client string

// A site is a server on the host's loopback. It says hello, or returns what is posted.
type site struct {
	address     string
	port        int
	connections atomic.Int64
}

func newSite(t *testing.T) *site {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, string(body), "hello")
	}))
	s := &site{address: server.Listener.Addr().String(), port: server.Listener.Addr().(*net.TCPAddr).Port}
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// at returns HOST:PORT for the site under another name.
func (s *site) at(name string) string { return fmt.Sprint(name, ":", s.port) }

// A resolver leads every name to the loopback, and notes which were asked for.
type resolver struct{ asked sync.Map }

func (r *resolver) LookupNetIP(_ context.Context, _, name string) ([]netip.Addr, error) {
	r.asked.Store(name, nil)
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

// testHosts checks [sandbox.Config.AllowHosts]. An executor that does not offer it should
// refuse to open, with an error that matches [errors.ErrUnsupported].
func (s suite) testHosts(t *testing.T) {
	// The first site is allowed by its address too, without which no name could lead to it.
	allowed, hidden, names := newSite(t), newSite(t), new(resolver)
	c := s.base
	c.Resolver = names
	c.AllowHosts = []string{allowed.address, allowed.at("site.test"), allowed.at("*.wild.test"), hidden.at("inner.test")}
	opened, err := s.opener.Open(t.Context(), c)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	b := box{t, opened}
	b.check(err)
	defer func() { b.is(opened.Close(), nil) }()
	if b.Info().AllowHosts == nil && b.has(sandbox.GuardNetwork) {
		t.Skip("the executor does not know of AllowHosts, and allows none")
	}
	b.value(client, "")

	b.sub("info", func(b box) {
		b.equal(b.Info().AllowHosts, c.AllowHosts)
		if info := b.Info(); info.Contained || info.Network || b.has(sandbox.GuardNetwork) || !b.has(sandbox.GuardHosts) {
			b.Errorf("%+v does not describe a sandbox with allowed hosts", info)
		}
	})
	b.sub("allowed", func(b box) {
		for _, host := range []string{allowed.address, allowed.at("site.test"), allowed.at("a.b.wild.test")} {
			b.reaches(fmt.Sprintf("get('http://%s')", host), "b'hello'", host)
		}
		b.reaches(fmt.Sprintf("kept = tunnel('SITE.test.', %d); ask(kept)", allowed.port), "b'hello'", allowed.at("site.test"))
		b.reaches("said = ask(kept); kept.close(); said", "b'hello'", allowed.at("site.test"))
		b.reaches("1", "1")
	})
	b.sub("much data", func(b box) {
		b.reaches(fmt.Sprintf("data = os.urandom(1 << 20); get('http://%s', data) == data + b'hello'", allowed.at("site.test")), "True", allowed.at("site.test"))
	})
	b.sub("refused", func(b box) {
		before := allowed.connections.Load()
		for host, why := range map[string]string{
			allowed.at("other.test"): "not among the allowed hosts",
			allowed.at("wild.test"):  "not among the allowed hosts",
			hidden.at("site.test"):   "not among the allowed hosts",
			hidden.at("inner.test"):  "loopback address",
			hidden.at("127.0.0.1"):   "not among the allowed hosts",
			hidden.at("2130706433"):  "four decimal numbers",
		} {
			name, port, _ := strings.Cut(host, ":")
			r := b.exec(fmt.Sprintf("tunnel(%q, %s)", name, port))
			b.expect(r, r.Status == sandbox.Failed && r.Hosts == nil && strings.Contains(strings.Join(r.Notes, "\n"), why), "a note with %q for %s", why, host)
		}
		b.contains(b.exec(fmt.Sprintf("get('http://%s')", allowed.at("other.test"))).Value, "403 The sandbox refused a connection to other.test")
		b.equal([]int64{allowed.connections.Load(), hidden.connections.Load()}, []int64{before, 0})
		for _, name := range []string{"other.test", "wild.test", "2130706433"} {
			if _, asked := names.asked.Load(name); asked {
				b.Errorf("the host looked up %s, which is not allowed", name)
			}
		}
	})
	b.sub("command", func(b box) {
		source := fmt.Sprintf("%s\nget('http://%s'); get('http://other.test')", client, allowed.at("site.test"))
		r := b.command(sandbox.Command{Args: []string{b.Info().Python, "-c", source}})
		b.expect(r, slices.Equal(r.Hosts, []string{allowed.at("site.test")}) && len(r.Notes) == 1 && strings.Contains(r.Notes[0], "other.test:80"), "a host and a note")
	})
	if b.has(sandbox.GuardPIDs) { // a sandbox without namespaces has no loopback
		b.sub("own server", func(b box) { b.reaches("own_server()", "b'own'") })
	}
	b.sub("no other way out", func(b box) {
		dir, err := os.MkdirTemp("", "canary") // the test's own could be too long for a socket's path
		b.check(err)
		defer os.RemoveAll(dir)
		p := probe{ctx: b.Context(), box: b.Sandbox, dir: dir, secret: rand.Text()}
		b.check(guard{check: (*probe).network}.try(p))
	})

	c.Network = true
	if opened, err := s.opener.Open(t.Context(), c); err == nil {
		opened.Close()
		t.Error("opened with both Network and AllowHosts")
	}
}

// reaches checks the value of a step, and that it reached the hosts and was refused none.
func (b box) reaches(source, want string, hosts ...string) {
	b.Helper()
	r := b.exec(source)
	b.expect(r, r.Value == want && slices.Equal(r.Hosts, hosts) && r.Notes == nil, "the value %q and the hosts %q from\n%s", want, hosts, source)
}
