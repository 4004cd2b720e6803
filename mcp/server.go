package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/panics"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// A Server offers tools, resources and prompts to MCP clients, whose calls may
// overlap. All fields are optional.
type Server struct {
	Name, Version string
	// Instructions tell a client's model how to use the server. Those of
	// the tools follow them.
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
	err = host.newServer().Run(ctx, wire.Stream{In: in, Out: out, Limit: maxBytes, Serving: true, OnSkip: skipped})
	if err != nil && ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("mcp: %w", err)
	}
	return nil
}

// A host is a [Server] for the time of one call of Serve or ServeStdio.
type host struct {
	Server  // with its defaults
	serving context.Context
	cancel  context.CancelFunc
	slots   *semaphore.Weighted // each admitted client holds one until its Session is closed
}

// start checks s, so that a mistake in it is an error here and not at each client.
func (s Server) start(ctx context.Context) (*host, error) {
	if s.MaxSessions < 0 || s.IdleTimeout < 0 {
		return nil, errors.New("mcp: a limit is negative")
	}
	s.Name, s.Version = cmp.Or(s.Name, "agentsmith"), cmp.Or(s.Version, "1")
	s.MaxSessions = cmp.Or(s.MaxSessions, 16)
	if s.OpenSession == nil {
		s.MaxSessions = math.MaxInt // a client holds nothing of its own
	}
	s.IdleTimeout = cmp.Or(s.IdleTimeout, 30*time.Minute)
	s.Logger = cmp.Or(s.Logger, slog.New(slog.DiscardHandler))
	if _, err := s.build(); err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	serving, cancel := context.WithCancel(ctx)
	return &host{s, serving, cancel, semaphore.NewWeighted(int64(s.MaxSessions))}, nil
}

// stop ends the calls in progress. It returns when it holds every slot, by which time
// all sessions are closed and no other can open.
func (h *host) stop() {
	h.cancel()
	_ = h.slots.Acquire(context.Background(), int64(h.MaxSessions)) // fails only with its context
}

// build returns a server with what all clients share.
func (s Server) build() (server *sdk.Server, err error) {
	defer panics.Recover(&err) // the SDK panics at a bad URI or schema
	// The capability is declared even without tools, since a session may bring some.
	server = sdk.NewServer(&sdk.Implementation{Name: s.Name, Version: s.Version},
		&sdk.ServerOptions{Instructions: s.instructions(nil), Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	for _, r := range s.Resources {
		if r.Read == nil {
			return nil, fmt.Errorf("the resource %q has no Read", r.URI)
		}
		r.addTo(server)
	}
	for _, p := range s.Prompts {
		if p.Get == nil {
			return nil, fmt.Errorf("the prompt %q has no Get", p.Name)
		}
		p.addTo(server)
	}
	return server, addTools(server, s.Tools)
}

// addTools offers tools on server. It refuses a name that is used twice, where the SDK
// would let the later tool replace the earlier.
func addTools(server *sdk.Server, tools []agent.Tool) error {
	seen := map[string]bool{}
	for _, tool := range tools {
		if tool == nil {
			return errors.New("a tool is nil")
		}
		spec := tool.Spec()
		if spec.Name == "" || seen[spec.Name] {
			return fmt.Errorf("the tool name %q is empty or used twice", spec.Name)
		}
		seen[spec.Name] = true
		listed := &sdk.Tool{Name: spec.Name, Description: spec.Description, InputSchema: inOrder(spec.Schema, spec.Params)}
		if spec.ReadOnly {
			listed.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		}
		if spec.Returns != nil {
			listed.Meta = sdk.Meta{metaReturns: spec.Returns}
		}
		server.AddTool(listed, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			call := agent.ToolCall{Name: spec.Name, Args: req.Params.Arguments}
			if progress := newProgress(ctx, req); progress != nil {
				defer progress.Stop()
				call.Output = progress
			}
			returned, err := callTool(ctx, tool, call)
			result := resultOf(returned.Value, err)
			result.Content = append(result.Content, imageContent(spec.Name, returned.Images)...)
			addWhole(result, req.Params.Meta, returned.Whole)
			return result, nil
		})
	}
	return nil
}

// inOrder writes a schema's properties in the order of params, since MCP has no
// other place for it.
func inOrder(raw json.RawMessage, params []string) json.RawMessage {
	schema := asObject(raw)
	properties := asObject(schema.Value("properties"))
	for _, name := range slices.Backward(params) {
		_ = properties.MoveToFront(name) // one that the schema lacks is passed over
	}
	schema.Set("type", json.RawMessage(`"object"`))
	schema.Set("properties", encode(properties))
	return encode(schema)
}

// callTool recovers by itself, so that the client's model reads of a panic as of any
// other failure of a tool.
func callTool(ctx context.Context, tool agent.Tool, call agent.ToolCall) (_ agent.ToolResult, err error) {
	defer panics.Recover(&err)
	if len(call.Args) == 0 || string(call.Args) == "null" {
		call.Args = json.RawMessage("{}")
	}
	return tool.Call(ctx, call)
}

// newServer returns a server for one client. It takes nothing that must be
// given back until the client means to stay: many only probe.
func (h *host) newServer() *sdk.Server {
	server, _ := h.build() // start has checked it
	var mu sync.Mutex      // a client's requests may overlap
	var admitted bool
	var own []agent.Tool
	admitOnce := func(ctx context.Context, req sdk.Request) (_ []agent.Tool, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !admitted {
			own, err = h.admit(ctx, server, req)
			admitted = err == nil
		}
		return own, err
	}
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (result sdk.Result, err error) {
			defer panics.Recover(&err)
			// Closing a session waits for its calls, so they must end with the serving.
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(h.serving, cancel)()
			// The stateless protocol has no handshake, and starts with any request.
			if method != "initialize" && !strings.HasPrefix(method, "tools/") {
				return next(ctx, method, req)
			}
			tools, err := admitOnce(ctx, req)
			if err != nil {
				h.Logger.Warn("mcp: refused a client", "cause", err)
				return nil, err
			}
			result, err = next(ctx, method, req)
			if hello, ok := result.(*sdk.InitializeResult); ok && err == nil {
				hello.Instructions = h.instructions(tools)
			}
			return result, err
		}
	})
	return server
}

// slotWait covers the time that a leaving client's session takes to close.
const slotWait = 2 * time.Second

// admit gives a client a slot and its own tools, until it leaves or serving ends.
func (h *host) admit(ctx context.Context, server *sdk.Server, req sdk.Request) ([]agent.Tool, error) {
	wait, cancel := context.WithTimeout(h.serving, slotWait)
	defer cancel()
	if h.slots.Acquire(wait, 1) != nil {
		if h.serving.Err() != nil {
			return nil, errors.New("the server is stopping")
		}
		return nil, fmt.Errorf("the server is full: it takes %d clients at once", h.MaxSessions)
	}
	own, err := h.open(ctx, server, req)
	if err != nil {
		h.release(own)
		return nil, err
	}
	session := req.GetSession().(*sdk.ServerSession)
	go func() {
		defer h.release(own)
		defer context.AfterFunc(h.serving, func() { session.Close() })()
		_ = session.Wait() // however it ends
	}()
	return own.Tools, nil
}

// open makes a client's Session, and offers its tools. If the tools are at fault, it
// returns the Session with the error, since that is still to be closed.
func (h *host) open(ctx context.Context, server *sdk.Server, req sdk.Request) (own Session, err error) {
	if h.OpenSession == nil {
		return Session{}, nil
	}
	defer panics.Recover(&err) // here, so that the slot is given back
	own, err = h.OpenSession(ctx, describe(req))
	if err != nil {
		return Session{}, err
	}
	// The shared tools are added again only so that a clash of names is found.
	return own, addTools(server, slices.Concat(h.Tools, own.Tools))
}

// release closes a client's Session, and gives its slot back.
func (h *host) release(own Session) {
	if own.Close != nil {
		if err := own.Close(); err != nil {
			h.Logger.Warn("mcp: closing a session", "cause", err)
		}
	}
	h.slots.Release(1)
}

// describe reads a client's name from its handshake, or from the request that
// stands for one.
func describe(req sdk.Request) SessionRequest {
	hello, ok := req.GetParams().(*sdk.InitializeParams)
	if !ok {
		hello = req.GetSession().(*sdk.ServerSession).InitializeParams()
	}
	if hello == nil || hello.ClientInfo == nil {
		return SessionRequest{}
	}
	return SessionRequest{Client: hello.ClientInfo.Name}
}
