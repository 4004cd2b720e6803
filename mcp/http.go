package mcp

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// Listen binds addr for [Server.Serve]. Without a host, as in ":8000" or "8000",
// it binds 127.0.0.1. Any address but loopback needs a Token.
func (s Server) Listen(addr string) (net.Listener, error) {
	if !strings.Contains(addr, ":") {
		addr = ":" + addr
	}
	resolved, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	if resolved.IP == nil { // which would mean every address
		resolved.IP = net.IPv4(127, 0, 0, 1)
	}
	if err := s.mayServe(resolved); err != nil {
		return nil, err
	}
	return net.Listen("tcp", resolved.String())
}

// mayServe refuses to run tools for other machines that show no token.
func (s Server) mayServe(addr net.Addr) error {
	if tcp, ok := addr.(*net.TCPAddr); s.Token != "" || ok && tcp.IP.IsLoopback() || addr.Network() == "unix" {
		return nil
	}
	return fmt.Errorf("mcp: %v is not a loopback address: serving there needs a bearer token", addr)
}

// Serve serves streamable HTTP at /mcp until ctx ends, and then closes l and
// every session and returns nil. It refuses a listener that is not on loopback
// unless there is a Token, and refuses requests that other sites' pages make.
func (s Server) Serve(ctx context.Context, l net.Listener) error {
	defer l.Close()
	if err := s.mayServe(l.Addr()); err != nil {
		return err
	}
	host, err := s.start(ctx)
	if err != nil {
		return err
	}
	defer host.stop()
	mux := http.NewServeMux()
	handler := host.handler()
	mux.Handle("/mcp", handler)
	mux.Handle("/mcp/{$}", handler)
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(host.Logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(l); ctx.Err() == nil {
		return fmt.Errorf("mcp: %w", err)
	}
	return nil
}

// handler checks who asks, and speaks both kinds of protocol, for which the SDK has a
// handler each.
func (h *host) handler() http.Handler {
	options := sdk.StreamableHTTPOptions{
		SessionTimeout: h.IdleTimeout, MaxRequestBodyBytes: maxBytes, PropagateRequestCancellation: true,
		// A page that rebinds its name to loopback has no token, and a proxy passes on its own name.
		DisableLocalhostProtection: h.Token != "",
	}
	newServer := func(*http.Request) *sdk.Server { return h.newServer() }
	stateful := sdk.NewStreamableHTTPHandler(newServer, &options)
	options.Stateless = true
	stateless := sdk.NewStreamableHTTPHandler(newServer, &options)
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch err := origins.Check(r); {
		case !h.authorized(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the bearer token is missing or wrong", http.StatusUnauthorized)
		case err != nil:
			http.Error(w, err.Error(), http.StatusForbidden)
		case h.OpenSession == nil && r.Header.Get(wire.VersionHeader) >= statelessVersion: // versions are dates
			stateless.ServeHTTP(w, r)
		default:
			stateful.ServeHTTP(w, r)
		}
	})
}

// authorized reports whether r carries the token, if there is one.
func (h *host) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Hashes have one length, so the time of the comparison does not give away the token's.
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(h.Token))
	return h.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
