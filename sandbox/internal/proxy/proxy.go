// Package proxy is the HTTP proxy through which a sandbox reaches the hosts that it is
// allowed. It runs on the host and listens nowhere: the session hands it each connection.
//
// It judges where a connection goes, and not what is said on it. So it reads the head of
// one request, connects, and from then on copies bytes. It does not open TLS.
package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	// maxHead bounds a request's first line and headers.
	maxHead = 64 << 10
	// lingerTime is how long a server may go on once the client has finished. A client
	// that has gone looks the same, and a silent server would hold its place for ever.
	lingerTime = time.Minute
)

// A Conn is a connection from a sandbox. Its reads and writes must end with the
// context under which it is served.
type Conn interface {
	io.ReadWriter
	CloseWrite() error
}

// A Log is told what becomes of connections, from their goroutines and before the
// client learns of it.
type Log interface {
	// Reached is called with HOST:PORT when a connection is made, and whenever it is used.
	Reached(host string)
	// Failed is called with a sentence for the model on why there is no connection.
	Failed(note string)
}

// A Proxy connects a sandbox to the hosts of a list. It is safe for concurrent use.
type Proxy struct {
	list     List
	summary  string // of the list
	resolver sandbox.Resolver
	log      Log

	// Tests replace these, so as to connect nowhere.
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	upstream func(*http.Request) (*url.URL, error)
	own      func() []netip.Addr
}

// New returns the proxy for a config's AllowHosts and Resolver.
func New(c sandbox.Config, log Log) (*Proxy, error) {
	list, err := Parse(c.AllowHosts)
	if err != nil {
		return nil, err
	}
	p := &Proxy{list: list, summary: clip.Line(clip.List(c.AllowHosts, 8), 200), resolver: c.Resolver, log: log}
	p.dial, p.upstream, p.own = new(net.Dialer).DialContext, http.ProxyFromEnvironment, ownAddresses
	if p.resolver == nil {
		p.resolver = net.DefaultResolver
	}
	return p, nil
}

// Serve answers a client's CONNECT, or its request for an http URL. It returns when
// both directions have ended.
func (p *Proxy) Serve(ctx context.Context, client Conn) {
	limited := &io.LimitedReader{R: client, N: maxHead}
	input := bufio.NewReader(limited)
	if _, err := input.Peek(1); err != nil {
		return // it asked for nothing
	}
	request, t, err := readRequest(input)
	if err != nil {
		p.deny(client, http.StatusBadRequest, "The sandbox's proxy refused a request: "+err.Error()+".")
		return
	}
	limited.N = math.MaxInt64
	server, err := p.connect(ctx, t)
	if err != nil {
		status, note := explain(t, err)
		if ctx.Err() == nil {
			p.deny(client, status, note)
		}
		return
	}
	p.log.Reached(t.String())
	var rest io.Reader = input
	if request.Method == http.MethodConnect {
		_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n") // a failure shows in the copying
	} else {
		rest = io.MultiReader(originHead(request), input)
	}
	p.splice(ctx, client, rest, server, t)
}

// Forward is [Proxy.Serve] for a client that has connected straight to HOST:PORT.
func (p *Proxy) Forward(ctx context.Context, client Conn, address string) {
	t, err := parseTarget(address)
	if err != nil {
		return // only a supervisor that is not ours would name it
	}
	server, err := p.connect(ctx, t)
	if err != nil {
		_, note := explain(t, err)
		p.log.Failed(note)
		return
	}
	p.log.Reached(t.String())
	p.splice(ctx, client, client, server, t)
}

// readRequest reads a request's head, and leaves its body in r. Its errors quote nothing
// of the request, which is the code's own text.
func readRequest(r *bufio.Reader) (*http.Request, target, error) {
	request, err := http.ReadRequest(r)
	if err != nil {
		return nil, target{}, errors.New("it is not HTTP, or its headers are longer than 64 KiB")
	}
	plainHTTP := request.Method != http.MethodConnect
	if plainHTTP && request.URL.Scheme != "http" {
		return nil, target{}, errors.New("it is neither a CONNECT nor for an http:// URL")
	}
	t, err := parseTarget(request.URL.Host)
	if plainHTTP {
		t.port = cmp.Or(t.port, 80)
	}
	if err == nil && t.port == 0 {
		err = errors.New("a CONNECT needs a port")
	}
	return request, t, err
}

// originHead returns the head of a request as its server should get it. It asks for
// the connection to be closed, so that the client's next request is judged afresh.
func originHead(r *http.Request) *bytes.Buffer {
	r.Header.Set("Host", r.URL.Host)
	r.Header.Set("Connection", "close")
	if r.Header.Get("Upgrade") != "" {
		r.Header.Add("Connection", "Upgrade")
	}
	if len(r.TransferEncoding) > 0 { // ReadRequest has taken it out, but the body is copied as it is
		r.Header.Set("Transfer-Encoding", "chunked")
	}
	head := bytes.NewBufferString(r.Method + " " + r.URL.RequestURI() + " " + r.Proto + "\r\n")
	_ = r.Header.WriteSubset(head, map[string]bool{"Proxy-Connection": true, "Proxy-Authorization": true, "Keep-Alive": true}) // a buffer does not fail
	head.WriteString("\r\n")
	return head
}

// explain words an error from [Proxy.connect].
func explain(t target, err error) (status int, note string) {
	if _, refused := errors.AsType[refusal](err); refused {
		return http.StatusForbidden, fmt.Sprintf("The sandbox refused a connection to %s: %v.", t, err)
	}
	return http.StatusBadGateway, fmt.Sprintf("The sandbox could not connect to %s: %v.", t, err)
}

// deny answers with an error. Most clients hide the body of one, so the log is told too.
func (p *Proxy) deny(client Conn, status int, note string) {
	p.log.Failed(note)
	fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s\n",
		status, http.StatusText(status), len(note)+1, note)
	_ = client.CloseWrite()
	// A close with input unread would reset the connection, and could cost the client the answer.
	_, _ = io.Copy(io.Discard, client)
}

// splice copies input to the server and its output to the client, and closes the server.
func (p *Proxy) splice(ctx context.Context, client Conn, input io.Reader, server net.Conn, t target) {
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	// An error in either direction ends it like any other end, which is all that the peer needs to know.
	var sending sync.WaitGroup
	sending.Go(func() {
		host := t.String()
		_, _ = io.Copy(watchedWriter{server, func() { p.log.Reached(host) }}, input)
		if half, ok := server.(Conn); ok {
			_ = half.CloseWrite()
		}
		_ = server.SetReadDeadline(time.Now().Add(lingerTime))
	})
	_, _ = io.Copy(client, server)
	_ = client.CloseWrite()
	sending.Wait()
}

// A watchedWriter calls a function before each write.
type watchedWriter struct {
	io.Writer
	before func()
}

func (w watchedWriter) Write(b []byte) (int, error) {
	w.before()
	return w.Writer.Write(b)
}
