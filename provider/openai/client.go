package openai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/provider"
)

// A Client is a [provider.Provider] and a [provider.Embedder] for one model.
// It is safe for concurrent use.
type Client struct {
	config  Config
	base    *url.URL
	url     string // base without credentials
	preset  string
	extra   object
	secrets []string
	reached atomic.Bool // the endpoint has answered before

	mu     sync.Mutex
	quirks quirks
}

// New returns a client for config. It reads no environment variable for keys
// and sends no request.
func New(config Config) (*Client, error) { return newClient(config, "") }

func newClient(config Config, preset string) (*Client, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	base, err := parseBase(config.URL)
	if err != nil {
		return nil, err
	}
	if p, ok := presetAt(Presets(), base); ok {
		preset = p.Name
	}
	c := &Client{config: config, base: base, url: public(base), preset: preset, quirks: knownQuirks(preset)}
	extra, err := json.Marshal(config.Extra)
	if err == nil {
		err = json.Unmarshal(extra, &c.extra)
	}
	if err != nil {
		return nil, fmt.Errorf("openai: Config.Extra: %w", err)
	}
	c.secrets = secretsOf(config, base)
	for _, secret := range c.secrets { // a gateway may take the key in its path too
		if len(secret) >= minRealKey {
			c.url = strings.ReplaceAll(c.url, secret, keyMask)
		}
	}
	return c, nil
}

// Model returns the model's name.
func (c *Client) Model() string { return c.config.Model }

// URL returns the base URL, without credentials.
func (c *Client) URL() string { return c.url }

// String returns the model and the base URL, so that printing a client shows no key.
func (c *Client) String() string { return c.config.Model + " at " + c.url }

// secretsOf lists what errors must not repeat, longest first. A placeholder
// such as "x" is no secret, and hiding it would garble every message.
func secretsOf(config Config, base *url.URL) []string {
	password, _ := base.User.Password()
	secrets := append(config.Pool.secrets(), password)
	for _, group := range []map[string][]string{base.Query(), config.Header} {
		for name, values := range group {
			if containsAny(strings.ToLower(name), "key", "token", "auth", "secret") {
				for _, value := range values {
					secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(secrets, func(s string) bool { return len(s) < 4 })
}

// minRealKey is the length below which a key may be a placeholder, such as
// "none" or "test", and so a word that a reply has every right to use.
const minRealKey = 16

// hideKeys takes out of a reply any credential that the server echoed, since a
// reply is run in a sandbox, recorded and stored.
func (c *Client) hideKeys(reply *provider.Reply) {
	m := &reply.Message
	for _, secret := range c.secrets {
		if len(secret) < minRealKey {
			return
		}
		for _, text := range []*string{&m.Text, &m.Reasoning, &reply.Overrun} {
			*text = strings.ReplaceAll(*text, secret, keyMask)
		}
		hide := func(raw json.RawMessage) json.RawMessage {
			return bytes.ReplaceAll(raw, []byte(secret), []byte(keyMask))
		}
		for i := range m.Calls {
			m.Calls[i].Args = hide(m.Calls[i].Args)
		}
		m.State = hide(m.State)
	}
}
