package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
)

// upstreamRequest returns the request by which the host's proxy for t is chosen.
func upstreamRequest(t target) *http.Request {
	scheme := "https"
	if t.port == 80 {
		scheme = "http"
	}
	return &http.Request{URL: &url.URL{Scheme: scheme, Host: t.String()}}
}

// tunnel connects to addr through the host's own proxy. That is given the address and
// not the name, which it could resolve to one that was never judged.
func (p *Proxy) tunnel(ctx context.Context, via *url.URL, addr netip.AddrPort) (net.Conn, error) {
	port, known := map[string]string{"http": "80", "https": "443"}[via.Scheme]
	if !known {
		return nil, errors.New("the host's own proxy is not an HTTP proxy")
	}
	raw, err := p.dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("the host's own proxy: %w", plain(err))
	}
	conn := raw
	if via.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: via.Hostname()})
	}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	err = askForTunnel(conn, via.User, addr.String())
	if !stop() {
		err = plain(ctx.Err())
	}
	if err != nil {
		raw.Close()
		return nil, fmt.Errorf("the host's own proxy: %w", err)
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, login *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if login != nil {
		password, _ := login.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return plain(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(byteReader{io.LimitReader(conn, maxHead)}), request)
	if err != nil {
		return plain(err)
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}

// A byteReader keeps a buffer from reading ahead, into the greeting of a server that speaks first.
type byteReader struct{ io.Reader }

func (r byteReader) Read(b []byte) (int, error) { return r.Reader.Read(b[:min(len(b), 1)]) }
