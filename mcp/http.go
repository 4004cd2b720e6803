package mcp

import (
	"cmp"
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
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	if err := s.mayServe(resolved); err != nil {
		return nil, err
	}
	return net.Listen("tcp", resolved.String())
}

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
	handler := host.authorize(http.NewCrossOriginProtection().Handler(host.handler()))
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

// handler speaks both kinds of protocol, for which the SDK has a handler each.
func (h *host) handler() http.Handler {
	options := sdk.StreamableHTTPOptions{
		SessionTimeout: h.IdleTimeout, MaxRequestBodyBytes: maxBytes, PropagateRequestCancellation: true,
		// A page that rebinds its name to loopback has no token, and a proxy passes on its own name.
		DisableLocalhostProtection: h.Token != "",
	}
	newSession := func(*http.Request) *sdk.Server { return h.newSession() }
	stateful := sdk.NewStreamableHTTPHandler(newSession, &options)
	options.Stateless = true
	stateless := sdk.NewStreamableHTTPHandler(newSession, &options)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.OpenSession == nil && r.Header.Get(wire.VersionHeader) >= statelessVersion {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	})
}

func (h *host) authorize(next http.Handler) http.Handler {
	if h.Token == "" {
		return next
	}
	// Hashes have one length, so the time of the comparison does not give away the token's.
	want := sha256.Sum256([]byte(h.Token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if got := sha256.Sum256([]byte(token)); !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the bearer token is missing or wrong", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
