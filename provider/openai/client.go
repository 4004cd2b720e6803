package openai

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/adapt"
	"github.com/agentsmith/agentsmith/provider/internal/endpoint"
)

// Config describes a model at an endpoint, with the fields that every provider over
// HTTP shares. Only Model and URL are required.
//
//	Model            string         // the provider's name for the model
//	URL              string         // the base URL; it may end in a slash or in "/chat/completions"
//	Keys             []string       // used in turn; with none, requests carry no key
//	Pool             *Pool          // in place of Keys, for clients that share theirs
//	MaxTokens        int            // the output cap of a request that sets none (4096)
//	MaxFailures      int            // server and network failures in one call (10)
//	MaxWait          time.Duration  // all pauses of one call (10 min)
//	Backoff          time.Duration  // the first pause when the server names none (0.5 s)
//	Timeout          time.Duration  // one attempt (10 min)
//	MaxResponseBytes int64          // one response (32 MiB)
//	NoCache          bool           // do not ask for prompt caching where it has to be asked for
//	Extra            map[string]any // further fields for the body of every chat request
//	Header           http.Header    // further headers for every request
//	HTTPClient       *http.Client   // the default follows no redirects, which would carry the key
type Config = endpoint.Config

// Error is [provider.Error], which every provider over HTTP returns.
type Error = provider.Error

// A Pool hands out one provider's keys in turn. It is safe to share between clients:
// a key that is rejected or out of credit is out of use for all of them, and one that
// meets a model's limit for that model only.
type Pool = endpoint.Pool

// NewPool returns a pool of the given keys, without blanks and repeats. A pool
// of none serves an endpoint that needs no key.
func NewPool(keys ...string) (*Pool, error) { return endpoint.NewPool(keys...) }

// A Client is a [provider.Provider] and a [provider.Embedder] for one model.
// It is safe for concurrent use.
type Client struct {
	endpoint *endpoint.Endpoint
	extra    object
	detector *detector
	memory   *adapt.Memory
}

// New returns a client for config. It reads no environment variable for keys
// and sends no request.
func New(config Config) (*Client, error) { return newClient(config, "") }

// newClient is told the preset, since one that has been moved to another URL, such
// as a proxy's, still has its quirks.
func newClient(config Config, preset string) (*Client, error) {
	base, err := parseBase(config.URL)
	if err != nil {
		return nil, err
	}
	preset = cmp.Or(presetAt(Presets(), base).Name, preset)
	e, err := endpoint.New(base, config, endpoint.Service{
		LimitsWholeKey: preset == "cohere" || preset == "sarvam",
		FreeModels:     preset == "openrouter",
	})
	if err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	known := quirks{}
	maps.Copy(known, knownQuirks[preset])
	if preset == "openrouter" && strings.HasPrefix(strings.TrimPrefix(e.Model, "~"), "anthropic/") && !e.NoCache {
		known[asksForCache] = true
	}
	extra, err := e.ExtraFields()
	if err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	return &Client{e, extra, newDetector(e, preset, extra), adapt.NewMemory(e.Config, known)}, nil
}

// Model returns the model's name.
func (c *Client) Model() string { return c.endpoint.Model }

// URL returns the base URL, without credentials.
func (c *Client) URL() string { return c.endpoint.URL }

// String returns the model and the base URL, so that printing a client shows no key.
func (c *Client) String() string { return c.Model() + " at " + c.URL() }

// post sends a body to a path under the base URL, and gives the response's to read.
func post(ctx context.Context, call *endpoint.Call, path string, body any, read func(io.Reader) error) error {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(encoded(body))) // the paths are constants
	resp, err := call.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := read(resp.Body); err != nil {
		return call.Fail(err)
	}
	return nil
}
