package mcp

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxBytes is the default limit on one message.
const maxBytes = 8 << 20

// Config says how to reach a server: by Command or by URL.
type Config struct {
	// Name stands for the server in errors, and goes before the name of a tool
	// that is taken. It defaults to the command's name or the URL's host.
	Name string

	// Command is a program that speaks MCP on its standard streams. No shell
	// reads it or its Args.
	Command string
	Args    []string
	// Env is its environment, besides basics such as PATH, HOME and LANG.
	// Nothing else is inherited.
	Env map[string]string
	// Dir is its working directory.
	Dir string

	// URL is an endpoint of streamable HTTP, or of the older HTTP with SSE, which is
	// tried second.
	URL string
	// SSE says that URL is of the older kind.
	SSE bool
	// OAuth, if set, signs in when the server asks for it. It is not used if Headers
	// has an Authorization.
	OAuth *OAuth
	// Headers go with each request, and never to another origin.
	Headers map[string]string
	// Transport defaults to [http.DefaultTransport].
	Transport http.RoundTripper

	// Include, if not nil, names the only tools to offer, and Exclude those never
	// to offer. They hold the server's own names, or globs such as "delete_*".
	Include, Exclude []string
	// Browse adds tools with which a model lists and reads the server's
	// resources and prompts, if it has any.
	Browse bool
	// StartTimeout bounds [Connect], and each reconnection. It defaults to one minute.
	StartTimeout time.Duration
	// CallTimeout bounds each later call. It defaults to five minutes.
	CallTimeout time.Duration
	// MaxBytes bounds one message from the server. It defaults to 8 MiB.
	MaxBytes int
	// Logger, if set, is told of output that was skipped, and of reconnections.
	Logger *slog.Logger
}

// withDefaults checks c, and fills in what it leaves unset. Its errors do not repeat
// the URL, which may hold a key.
func (c Config) withDefaults() (Config, error) {
	switch u, err := url.Parse(c.URL); {
	case (c.Command == "") == (c.URL == ""):
		return c, errors.New("a server needs either a command or a URL")
	case c.StartTimeout < 0 || c.CallTimeout < 0 || c.MaxBytes < 0 || c.OAuth != nil && c.OAuth.Timeout < 0:
		return c, errors.New("a limit is negative")
	case c.Command != "":
		c.Name = cmp.Or(c.Name, filepath.Base(c.Command))
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return c, errors.New("the URL must be of the form http://HOST/PATH or https://HOST/PATH")
	default:
		c.Name = cmp.Or(c.Name, u.Host)
	}
	if c.Command != "" || c.hasAuthorization() {
		c.OAuth = nil
	}
	c.StartTimeout = cmp.Or(c.StartTimeout, time.Minute)
	c.CallTimeout = cmp.Or(c.CallTimeout, 5*time.Minute)
	c.MaxBytes = cmp.Or(c.MaxBytes, maxBytes)
	c.Transport = cmp.Or(c.Transport, http.DefaultTransport)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler)).With("server", c.Name)
	return c, nil
}

func (c Config) hasAuthorization() bool {
	for name := range c.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

// offers reports whether c lets a model have the server's tool of that name.
func (c Config) offers(name string) bool {
	matches := func(pattern string) bool { return c.matches(pattern, name) }
	return (c.Include == nil || slices.ContainsFunc(c.Include, matches)) && !slices.ContainsFunc(c.Exclude, matches)
}

// matches also tries a tool's name behind its server's, as some hosts write it.
func (c Config) matches(pattern, tool string) bool {
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") } // a slash is no separator here
	return pattern == tool || slices.ContainsFunc([]string{"", c.Name + "_", c.Name + "__", "mcp__" + c.Name + "__"}, func(prefix string) bool {
		glob, prefixed := strings.CutPrefix(pattern, prefix)
		matched, _ := path.Match(flat(glob), flat(tool))
		return prefixed && matched
	})
}
