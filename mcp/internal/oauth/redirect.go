package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// A redirect is the loopback address to which a browser brings the code.
type redirect struct {
	url      string
	listener net.Listener
}

// listen binds address, or a free port if that names none.
func listen(address string) (*redirect, error) {
	u, err := url.Parse(cmp.Or(address, "http://127.0.0.1/callback"))
	if err != nil || u.Scheme != "http" || !isLoopback(u.Hostname()) {
		return nil, errors.New("the redirect URL must be on this machine, such as http://127.0.0.1:8080/callback")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(u.Hostname(), u.Port()))
	if err != nil {
		return nil, fmt.Errorf("listening for the browser: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	u.Host = net.JoinHostPort(u.Hostname(), port)
	return &redirect{u.String(), listener}, nil
}

func (r *redirect) close() { r.listener.Close() }

// await sends a person to page, and waits for their browser to come back.
func (r *redirect) await(ctx context.Context, page string, visit func(context.Context, string) error) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	state := parameter(page, "state")
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Query().Get("state") != state { // any page can call here, and must not end the wait
			http.Error(w, "This is not the sign-in that is awaited.", http.StatusBadRequest)
			return
		}
		const done = "Agent Smith has your answer. You can close this page.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(done)))
		fmt.Fprint(w, done)
		_ = http.NewResponseController(w).Flush() // the server closes once the answer is passed on
		select {
		case answers <- req.URL.Query():
		default:
		}
	})
	go func() { _ = server.Serve(r.listener) }() // until Close
	defer server.Close()
	if err := visit(ctx, page); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("the sign-in was refused: %s %s", answer.Get("error"), answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	}
}
