package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// A Server offers tools, resources and prompts to MCP clients, whose calls may
// overlap. All fields are optional.
type Server struct {
	Name, Version string
	// Instructions tell a client's model how to use the server.
	Instructions string
	Tools        []agent.Tool
	Resources    []Resource
	Prompts      []Prompt

	// OpenSession makes what one client has to itself. The context bounds the
	// opening only.
	//
	// Protocol versions from 2026-07-28 have no sessions over HTTP, so there a
	// Server with OpenSession asks clients for an earlier one.
	OpenSession func(context.Context, SessionRequest) (Session, error)
	// MaxSessions caps the clients that hold a [Session]. It defaults to 16.
	MaxSessions int
	// IdleTimeout ends an HTTP session without requests. It defaults to 30 minutes.
	IdleTimeout time.Duration

	// Token, if set, is the bearer token that each HTTP request must carry.
	Token string
	// Logger, if set, is told of bad messages and failed sessions.
	Logger *slog.Logger
}

// A SessionRequest describes the client for which a [Session] is opened.
type SessionRequest struct {
	// Client is the name that it gives itself, which proves nothing.
	Client string
}

// A Session is what one client of a [Server] has to itself.
type Session struct {
	// Tools are offered besides the server's.
	Tools []agent.Tool
	// Close, if set, is called when the client leaves or serving ends.
	Close func() error
}

// ServeStdio serves one client, with a message on each line of in and out. It
// returns nil when ctx ends, or when in does and the calls in progress have had
// ten seconds to finish.
func (s Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	host, err := s.start(ctx)
	if err != nil {
		return err
	}
	defer host.stop()
	skipped := func(cause error, line string) {
		host.Logger.Warn("mcp: refused a line of input", "cause", cause, "line", clip.Line(line, 200))
	}
	err = host.newSession().Run(ctx, wire.Stream{In: in, Out: out, Limit: maxBytes, Serving: true, OnSkip: skipped})
	if err != nil && ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("mcp: %w", err)
	}
	return nil
}

// start checks s, and returns its state for one call of Serve or ServeStdio.
func (s Server) start(ctx context.Context) (*host, error) {
	if s.MaxSessions < 0 || s.IdleTimeout < 0 {
		return nil, errors.New("mcp: a limit is negative")
	}
	s.Name, s.Version = cmp.Or(s.Name, "agentsmith"), cmp.Or(s.Version, "1")
	s.IdleTimeout = cmp.Or(s.IdleTimeout, 30*time.Minute)
	s.Logger = cmp.Or(s.Logger, slog.New(slog.DiscardHandler))
	h := &host{Server: s, slots: make(chan struct{}, cmp.Or(s.MaxSessions, 16))}
	if _, err := h.build(); err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	h.serving, h.cancel = context.WithCancel(ctx)
	return h, nil
}
