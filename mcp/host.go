package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/agent"
)

// A host is a [Server] while it serves.
type host struct {
	Server
	serving context.Context
	cancel  context.CancelFunc
	slots   chan struct{} // one for each open Session

	mu       sync.Mutex // orders additions to sessions before stop
	sessions sync.WaitGroup
}

// stop ends the calls in progress, and waits until every session is closed.
func (h *host) stop() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.sessions.Wait()
}

// build returns a server with what all clients share.
func (h *host) build() (server *sdk.Server, err error) {
	defer recoverTo(&err) // the SDK panics at a bad URI or schema
	server = sdk.NewServer(&sdk.Implementation{Name: h.Name, Version: h.Version},
		&sdk.ServerOptions{Instructions: h.Instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	for _, r := range h.Resources {
		if r.Read == nil {
			return nil, fmt.Errorf("the resource %q has no Read", r.URI)
		}
		r.addTo(server)
	}
	for _, p := range h.Prompts {
		if p.Get == nil {
			return nil, fmt.Errorf("the prompt %q has no Get", p.Name)
		}
		p.addTo(server)
	}
	return server, addTools(server, h.Tools)
}

func addTools(server *sdk.Server, tools []agent.Tool) (err error) {
	defer recoverTo(&err)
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
		if spec.Returns != nil {
			listed.Meta = sdk.Meta{metaReturns: spec.Returns}
		}
		server.AddTool(listed, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return resultOf(callTool(ctx, tool, agent.ToolCall{Name: spec.Name, Args: req.Params.Arguments})), nil
		})
	}
	return nil
}

// inOrder writes a schema's properties in the order of params, since MCP has no
// other place for it.
func inOrder(raw json.RawMessage, params []string) json.RawMessage {
	schema := asObject(raw)
	properties := asObject(schema.values["properties"])
	var ordered object
	for _, names := range [][]string{params, properties.keys} {
		for _, name := range names {
			if property := properties.values[name]; property != nil {
				ordered.set(name, property)
			}
		}
	}
	schema.set("type", json.RawMessage(`"object"`))
	schema.set("properties", ordered.raw())
	return schema.raw()
}

func callTool(ctx context.Context, tool agent.Tool, call agent.ToolCall) (value agent.Value, err error) {
	defer recoverTo(&err)
	if len(call.Args) == 0 || string(call.Args) == "null" {
		call.Args = json.RawMessage("{}")
	}
	result, err := tool.Call(ctx, call)
	return result.Value, err
}

// recoverTo, when deferred, turns a panic into an error.
func recoverTo(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}

// newSession returns a server for one client. It takes nothing that must be
// given back until the client means to stay: many only probe.
func (h *host) newSession() *sdk.Server {
	server, _ := h.build() // start has checked it
	var mu sync.Mutex
	var admitted bool
	admit := func(ctx context.Context, req sdk.Request) (err error) {
		mu.Lock()
		defer mu.Unlock()
		if !admitted {
			err = h.admit(ctx, server, req)
			admitted = err == nil
		}
		return err
	}
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (result sdk.Result, err error) {
			defer recoverTo(&err)
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(h.serving, cancel)()
			if method == "initialize" || strings.HasPrefix(method, "tools/") {
				if err := admit(ctx, req); err != nil {
					h.Logger.Warn("mcp: refused a client", "cause", err)
					return nil, err
				}
			}
			return next(ctx, method, req)
		}
	})
	return server
}

// admit gives a client its own tools, and sees to their end.
func (h *host) admit(ctx context.Context, server *sdk.Server, req sdk.Request) error {
	session := req.GetSession().(*sdk.ServerSession)
	h.mu.Lock()
	stopped := h.serving.Err() != nil
	if !stopped {
		h.sessions.Add(1)
	}
	h.mu.Unlock()
	if stopped {
		return errors.New("the server is stopping")
	}
	release, err := h.ownTools(ctx, server, describe(req))
	if err != nil {
		h.sessions.Done()
		return err
	}
	go func() {
		defer h.sessions.Done()
		defer release()
		defer context.AfterFunc(h.serving, func() { session.Close() })()
		_ = session.Wait() // however it ends
	}()
	return nil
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

// slotWait covers the time that a leaving client's session takes to close.
const slotWait = 2 * time.Second

func (h *host) ownTools(ctx context.Context, server *sdk.Server, request SessionRequest) (release func(), err error) {
	if h.OpenSession == nil {
		return func() {}, nil
	}
	select {
	case h.slots <- struct{}{}:
	case <-time.After(slotWait):
		return nil, fmt.Errorf("the server is full: it takes %d clients at once", cap(h.slots))
	}
	own, err := h.open(ctx, request)
	if err != nil {
		<-h.slots
		return nil, err
	}
	release = func() {
		if own.Close != nil {
			if err := own.Close(); err != nil {
				h.Logger.Warn("mcp: closing a session", "cause", err)
			}
		}
		<-h.slots
	}
	if err := addTools(server, slices.Concat(h.Tools, own.Tools)); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (h *host) open(ctx context.Context, request SessionRequest) (_ Session, err error) {
	defer recoverTo(&err)
	return h.OpenSession(ctx, request)
}
