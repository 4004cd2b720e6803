package openai

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Config describes a model at an endpoint. Only Model and URL are required.
type Config struct {
	// Model is the provider's name for the model.
	Model string
	// URL is the base URL, such as "https://api.groq.com/openai/v1". It may end
	// in a slash or in "/chat/completions".
	URL string
	// Keys are used in turn. With none, requests carry no key.
	Keys []string
	// Pool takes the place of Keys for clients that share theirs.
	Pool *Pool

	// MaxTokens caps the output of requests that set no cap. The default is
	// 4096, since some providers count the cap against a rate limit in advance.
	MaxTokens int
	// MaxFailures is the number of server and network failures at which a call
	// gives up. The default is 10.
	MaxFailures int
	// MaxWait caps the time that one call pauses in all. The default is ten
	// minutes. A call that would have to wait longer fails at once.
	MaxWait time.Duration
	// Backoff is the first pause when the server names none. It doubles with
	// each failure. The default is half a second.
	Backoff time.Duration
	// Timeout bounds one attempt. The default is ten minutes.
	Timeout time.Duration
	// MaxResponseBytes bounds one response, streamed or not. The default is 32 MiB.
	MaxResponseBytes int64

	// Extra adds fields to the body of every chat request.
	Extra map[string]any
	// Header adds headers to every request.
	Header http.Header
	// HTTPClient sends the requests. The default follows no redirects, so that a
	// key goes only where it was meant to.
	HTTPClient *http.Client
}

func (c Config) withDefaults() (Config, error) {
	switch {
	case strings.TrimSpace(c.Model) == "":
		return c, errors.New("openai: no model name")
	case c.Pool != nil && len(c.Keys) > 0:
		return c, errors.New("openai: set Config.Keys or Config.Pool, not both")
	case c.MaxTokens < 0 || c.MaxFailures < 0 || c.MaxWait < 0 || c.Backoff < 0 || c.Timeout < 0 || c.MaxResponseBytes < 0:
		return c, errors.New("openai: a limit in Config is negative")
	}
	c.MaxTokens = cmp.Or(c.MaxTokens, 4096)
	c.MaxFailures = cmp.Or(c.MaxFailures, 10)
	c.MaxWait = cmp.Or(c.MaxWait, 10*time.Minute)
	c.Backoff = cmp.Or(c.Backoff, 500*time.Millisecond)
	c.Timeout = cmp.Or(c.Timeout, 10*time.Minute)
	c.MaxResponseBytes = cmp.Or(c.MaxResponseBytes, 32<<20)
	c.Header = c.Header.Clone()
	if c.HTTPClient == nil {
		c.HTTPClient = newHTTPClient()
	}
	var err error
	if c.Pool == nil {
		c.Pool, err = NewPool(c.Keys...)
		c.Keys = nil
	}
	return c, err
}

func newHTTPClient() *http.Client {
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if t, ok := http.DefaultTransport.(*http.Transport); ok {
		t = t.Clone()
		t.MaxIdleConnsPerHost = 64 // the default of 2 makes workers reconnect
		client.Transport = t
	}
	return client
}

// parseBase reads a base URL as users write it. Its errors do not repeat the
// URL, which may hold a password.
func parseBase(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("openai: the provider's URL must have the form http(s)://host/path")
	}
	u.Host = strings.ToLower(u.Host)
	u.Host = strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	u.Path = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions"), "/")
	u.RawPath, u.Fragment = "", ""
	if p, ok := presetAt(Presets(), u); ok && u.Path == "" {
		u.Path = p.path()
	}
	return u, nil
}

// public returns u without the parts that may hold credentials.
func public(u *url.URL) string { return fmt.Sprintf("%s://%s%s", u.Scheme, u.Host, u.Path) }
