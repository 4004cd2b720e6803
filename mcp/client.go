package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp/internal/oauth"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

var errClosed = errors.New("the client is closed")

// A Client is a connection to one server. It is safe for concurrent use.
//
// If the server restarts or dies, the next call connects to it or starts it again. A call
// that may have reached the server is never sent twice: it fails, and its error says so.
type Client struct {
	config  Config
	secrets *strings.Replacer // those of config
	tokens  oauth.Secrets
	hello   *sdk.InitializeResult // of the first session
	tools   []agent.Tool
	names   []string // the server's own, for tools

	replacing *semaphore.Weighted // guards session; not a mutex, so that a wait can be cancelled
	session   *session
	closing   sync.WaitGroup // the sessions that were replaced
	stateLost atomic.Bool    // a used session was replaced, and no call has said so yet

	open context.Context // ends with Close
	shut context.CancelFunc
}

// Connect reaches a server and reads its list of tools. The context bounds the
// connecting only.
func Connect(ctx context.Context, config Config) (*Client, error) {
	c := &Client{replacing: semaphore.NewWeighted(1)}
	var err error
	c.config, err = config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	c.secrets = c.config.redactor()
	c.config.Transport, err = c.authorizing(config.Transport)
	if err != nil {
		return nil, fmt.Errorf("mcp: %s: %w", c.config.Name, err)
	}
	c.open, c.shut = context.WithCancel(context.Background())
	if err := c.start(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// start opens the first session, and lists its tools.
func (c *Client) start(ctx context.Context) error {
	ctx, cancel := wire.WithTimeout(ctx, c.config.StartTimeout)
	defer cancel(nil)
	s, err := c.dial(ctx)
	c.session = s
	if err == nil {
		c.hello = s.InitializeResult()
		err = c.loadTools(ctx, s)
	}
	if err != nil {
		return c.explain(ctx, s, "connecting", err)
	}
	return nil
}

// Tools returns the server's tools as they were on connecting, under names that
// are valid in Python. Each carries the server's instructions for the prompt.
func (c *Client) Tools() []agent.Tool { return c.instruct(slices.Clone(c.tools)) }

// Instructions returns what the server says about its use, whole. A model that has
// the server's tools is told already.
func (c *Client) Instructions() string { return c.hello.Instructions }

// Close fails the calls in progress and ends the session. A server that was
// started by Command has ended, with its process group, when Close returns.
func (c *Client) Close() error {
	c.shut()
	_ = c.replacing.Acquire(context.Background(), 1) // fails only with its context
	defer c.replacing.Release(1)
	c.session.close()
	c.closing.Wait()
	return nil
}

// ask makes a request within the limit of a call, and explains its failure.
func (c *Client) ask(ctx context.Context, doing string, send request) error {
	ctx, cancel := wire.WithTimeout(ctx, c.config.CallTimeout)
	defer cancel(nil)
	defer context.AfterFunc(c.open, func() { cancel(errClosed) })()
	s, taken, err := c.deliver(ctx, send)
	if err == nil {
		return nil
	}
	failure := c.explain(ctx, s, doing, err)
	failure.mayHaveRun = taken && !declined(err)
	if !taken {
		failure.text += "\nThe server did not get the call."
	}
	return failure
}
