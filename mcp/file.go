package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// LoadConfig returns the servers of a JSON file in the form that MCP hosts
// share, in the file's order and without those marked "disabled":
//
//	{"mcpServers": {
//		"files":   {"command": "python", "args": ["files.py"], "env": {"ROOT": "/srv"}, "cwd": "."},
//		"tickets": {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}}
//	}}
//
// The lists "includeTools" and "excludeTools", also under the names that other
// hosts give them, become [Config.Include] and [Config.Exclude].
//
// ${NAME}, ${env:NAME} and ${NAME:-default} stand for environment variables. The
// file names programs to run, so read only one that you trust.
func LoadConfig(path string) ([]Config, error) {
	data, err := textfile.Read(path, 4<<20)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	data, err = textfile.PlainJSON(path, data)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	configs, offset, err := parseConfig(data, os.LookupEnv)
	if err != nil {
		return nil, fmt.Errorf("mcp: %s:%d: %w", path, textfile.Line(data, offset), err)
	}
	return configs, nil
}

// parseConfig returns an error with its place in data.
func parseConfig(data []byte, lookup func(string) (string, bool)) (configs []Config, offset int, err error) {
	var file object
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, 0, err
	}
	list := file.values["mcpServers"]
	if list == nil {
		list = file.values["servers"] // VS Code's name
	}
	var servers object
	if json.Unmarshal(list, &servers) != nil {
		return nil, 0, errors.New(`want an object "mcpServers" that holds the servers by name`)
	}
	for _, name := range servers.keys {
		config, disabled, err := parseEntry(servers.values[name], lookup)
		if err != nil {
			return nil, max(bytes.Index(data, servers.values[name]), 0), fmt.Errorf("server %q: %w", name, err)
		}
		config.Name = name
		if !disabled {
			configs = append(configs, config)
		}
	}
	return configs, 0, nil
}

// An entry is a server in the file. Hosts differ in how they spell its fields.
type entry struct {
	Type      string            `json:"type"`
	Disabled  bool              `json:"disabled"`
	Enabled   *bool             `json:"enabled"`
	Command   string            `json:"command"`
	Args      []scalar          `json:"args"`
	Env       map[string]scalar `json:"env"`
	Cwd       string            `json:"cwd"`
	URL       string            `json:"url"`
	ServerURL string            `json:"serverUrl"`
	HTTPURL   string            `json:"httpUrl"`
	Headers   map[string]scalar `json:"headers"`
}

// A scalar is a string that may be written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"[{n`) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func parseEntry(raw json.RawMessage, lookup func(string) (string, bool)) (c Config, disabled bool, err error) {
	var e entry
	err = json.Unmarshal(raw, &e)
	switch mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); {
	case ok && mismatch.Field != "":
		return c, false, fmt.Errorf("field %q: unexpected %s", mismatch.Field, mismatch.Value)
	case err != nil:
		return c, false, errors.New("want an object with a command or a URL")
	case e.Disabled || e.Enabled != nil && !*e.Enabled:
		return c, true, nil
	case e.Type == "sse" || e.Type == "ws":
		return c, false, fmt.Errorf(`field "type": %q is not supported: use the server's streamable HTTP endpoint`, e.Type)
	}
	x := expander{lookup: lookup}
	c = Config{
		Command: x.text("command", e.Command), Env: x.all("env", e.Env), Dir: x.text("cwd", e.Cwd),
		URL: x.text("url", cmp.Or(e.URL, e.ServerURL, e.HTTPURL)), Headers: x.all("headers", e.Headers),
	}
	for _, arg := range e.Args {
		c.Args = append(c.Args, x.text("args", string(arg)))
	}
	filterErr := c.readFilters(asObject(raw))
	_, err = c.withDefaults()
	return c, false, cmp.Or(x.err, filterErr, err)
}

var variable = regexp.MustCompile(`\$\{(?:env:)?(input:[^}]+|\w+)(:-[^}]*)?\}`)

// An expander fills in variables, and remembers the first that is missing.
type expander struct {
	lookup func(string) (string, bool)
	err    error
}

func (x *expander) text(field, s string) string {
	return variable.ReplaceAllStringFunc(s, func(match string) string {
		m := variable.FindStringSubmatch(match)
		value, set := x.lookup(m[1])
		if value == "" && m[2] != "" {
			return m[2][len(":-"):]
		}
		if !set && x.err == nil {
			x.err = fmt.Errorf("field %q: the environment variable %s is not set", field, m[1])
		}
		return value
	})
}

func (x *expander) all(field string, values map[string]scalar) map[string]string {
	if len(values) == 0 {
		return nil
	}
	out := make(map[string]string, len(values))
	for name, value := range values {
		out[name] = x.text(field, string(value))
	}
	return out
}
