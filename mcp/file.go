package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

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
	if err == nil {
		data, err = textfile.PlainJSON(path, data)
	}
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	configs, offset, err := parseConfig(data)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", textfile.At(path, textfile.Line(data, offset), err))
	}
	return configs, nil
}

// parseConfig returns an error with its place in data.
func parseConfig(data []byte) (configs []Config, offset int, err error) {
	file := asObject(data)
	list := file.Value("mcpServers")
	if list == nil {
		list = file.Value("servers") // VS Code's name
	}
	servers, err := parseObject(list)
	if err != nil || list == nil {
		return nil, 0, errors.New(`want an object "mcpServers" that holds the servers by name`)
	}
	for name, raw := range servers.FromOldest() {
		config, disabled, err := parseEntry(raw)
		if err != nil {
			return nil, max(bytes.Index(data, raw), 0), fmt.Errorf("server %q: %w", name, err)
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

// parseEntry reads one server. A disabled one is not checked further, so its variables
// need not be set.
func parseEntry(raw json.RawMessage) (c Config, disabled bool, err error) {
	var e entry
	fields, err := parseObject(raw)
	switch mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(raw, &e)); {
	case ok && err == nil:
		return c, false, fmt.Errorf("field %q: unexpected %s", mismatch.Field, mismatch.Value)
	case err != nil:
		return c, false, errors.New("want an object with a command or a URL")
	case e.Disabled || e.Enabled != nil && !*e.Enabled:
		return c, true, nil
	case e.Type == "sse" || e.Type == "ws":
		return c, false, fmt.Errorf(`field "type": %q is not supported: use the server's streamable HTTP endpoint`, e.Type)
	}
	var x expander
	c = Config{
		Command: x.text("command", e.Command), Env: x.all("env", e.Env), Dir: x.text("cwd", e.Cwd),
		URL: x.text("url", cmp.Or(e.URL, e.ServerURL, e.HTTPURL)), Headers: x.all("headers", e.Headers),
	}
	for _, arg := range e.Args {
		c.Args = append(c.Args, x.text("args", string(arg)))
	}
	filterErr := c.readFilters(fields)
	_, err = c.withDefaults()
	return c, false, cmp.Or(x.err, filterErr, err)
}

// variable also matches VS Code's ${input:NAME}, which asks the user. That is then an
// unset variable, and is not sent as it stands.
var variable = regexp.MustCompile(`\$\{(?:env:)?(input:[^}]+|\w+)(:-[^}]*)?\}`)

// An expander fills in variables, and remembers the first that is missing.
type expander struct{ err error }

func (x *expander) text(field, s string) string {
	return variable.ReplaceAllStringFunc(s, func(match string) string {
		m := variable.FindStringSubmatch(match)
		value, set := os.LookupEnv(m[1])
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

// What hosts call the two filters, in lower case and without separators.
var (
	includeField = regexp.MustCompile(`^(?:included?|allow|allowed|enabled)?tools$`)
	excludeField = regexp.MustCompile(`^(?:excluded?|disabled|disallowed|denied|deny|blocked)tools$`)
)

// readFilters adds the tool filters among fields to c. It refuses what looks like
// one that it does not know, which must not be dropped.
func (c *Config) readFilters(fields object) error {
	var includedBy string
	for field, raw := range fields.FromOldest() {
		plain := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(field))
		if !includeField.MatchString(plain) && !excludeField.MatchString(plain) {
			if strings.Contains(plain, "tool") && bytes.ContainsAny(raw[:1], "[{") {
				return fmt.Errorf(`field %q is not supported: filter tools with "includeTools" or "excludeTools"`, field)
			}
			continue
		}
		var names []string
		if json.Unmarshal(raw, &names) != nil {
			return fmt.Errorf("field %q: want a list of tools' names", field)
		}
		for i, name := range names {
			name, _, _ = strings.Cut(name, "(") // some hosts allow a signature
			names[i] = strings.TrimSpace(name)
		}
		switch {
		case excludeField.MatchString(plain):
			c.Exclude = append(c.Exclude, names...)
		case includedBy != "":
			return fmt.Errorf("fields %q and %q both list the tools to offer: keep one", includedBy, field)
		default:
			c.Include, includedBy = names, field
		}
	}
	return nil
}
