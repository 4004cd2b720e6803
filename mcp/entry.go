package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// An entry is a server in a file. Hosts differ in how they spell its fields.
type entry struct {
	Type          string `json:"type"`
	TransportType string `json:"transportType"`
	Transport     any    `json:"transport"`
	Disabled      bool   `json:"disabled"`
	Enabled       *bool  `json:"enabled"`

	Command     command           `json:"command"`
	Args        []scalar          `json:"args"`
	Env         map[string]scalar `json:"env"`
	Environment map[string]scalar `json:"environment"`
	EnvFile     string            `json:"envFile"`
	Cwd         string            `json:"cwd"`

	URL       string            `json:"url"`
	ServerURL string            `json:"serverUrl"`
	HTTPURL   string            `json:"httpUrl"`
	Headers   map[string]scalar `json:"headers"`
	OAuth     *oauthEntry       `json:"oauth"`
	Auth      *oauthEntry       `json:"auth"`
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

// A command is written as a string, as a list with its arguments, or by Zed as an object.
type command struct {
	Path string            `json:"path"`
	Args []scalar          `json:"args"`
	Env  map[string]scalar `json:"env"`
}

func (c *command) UnmarshalJSON(data []byte) error {
	type plain command // without this method
	switch data[0] {
	case '{':
		return json.Unmarshal(data, (*plain)(c))
	case '[':
		err := json.Unmarshal(data, &c.Args)
		if len(c.Args) > 0 {
			c.Path, c.Args = string(c.Args[0]), c.Args[1:]
		}
		return err
	}
	return json.Unmarshal(data, &c.Path)
}

// parseEntry reads one server. A disabled one is not checked further, so its variables
// need not be set.
func parseEntry(raw json.RawMessage, x *expander) (c Config, disabled bool, err error) {
	var e entry
	fields, err := parseObject(raw)
	mismatch, _ := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(raw, &e))
	url := cmp.Or(e.HTTPURL, e.URL, e.ServerURL)
	transport, _ := e.Transport.(string)
	kind := strings.ToLower(cmp.Or(e.Type, e.TransportType, transport))
	switch {
	case err != nil:
		return c, false, errors.New("want an object with a command or a URL")
	case e.Disabled || e.Enabled != nil && !*e.Enabled:
		return c, true, nil
	case mismatch != nil:
		return c, false, fmt.Errorf("field %q: unexpected %s", mismatch.Field, mismatch.Value)
	case e.Command.Path+url == "" && fields.Value("settings") != nil:
		return c, true, nil // an extension of Zed's, which only Zed can start
	case kind == "ws" || kind == "websocket":
		return c, false, fmt.Errorf(`field "type": %q is not supported: use the server's streamable HTTP endpoint`, kind)
	}
	c = Config{URL: x.text("url", url), SSE: kind == "sse" && url != "", Headers: x.all("headers", e.Headers, x.text)}
	if url != "" && !c.hasAuthorization() {
		c.OAuth = cmp.Or(e.OAuth, e.Auth, new(oauthEntry)).config(x)
	}
	var commandErr error
	if e.Command.Path != "" {
		commandErr = c.readCommand(e, x)
	}
	filterErr := c.readFilters(fields)
	_, err = c.withDefaults()
	return c, false, cmp.Or(x.err, commandErr, filterErr, err)
}

// readCommand adds to c the program that e starts, and where and how.
func (c *Config) readCommand(e entry, x *expander) error {
	c.Command, c.Dir = x.path("command", e.Command.Path), x.path("cwd", e.Cwd)
	args := slices.Concat(e.Command.Args, e.Args)
	if len(args) == 0 && x.isCommandLine(c.Command, c.Dir) { // as Cursor allows
		words, err := splitWords(e.Command.Path)
		if err == nil && len(words) > 1 {
			c.Command = x.path("command", words[0])
			for _, word := range words[1:] {
				args = append(args, scalar(word))
			}
		}
	}
	expand := x.path
	if program := strings.TrimSuffix(filepath.Base(c.Command), ".exe"); program == "ssh" || program == "wsl" {
		expand = x.text // a ~ is then the other machine's
	}
	for _, arg := range args {
		c.Args = append(c.Args, expand("args", string(arg)))
	}
	base := x.base(append([]string{c.Command, c.Dir}, c.Args...))
	c.Dir = under(base, c.Dir)

	env := map[string]string{}
	if e.EnvFile != "" {
		listed, err := readEnvFile(under(base, x.path("envFile", e.EnvFile)))
		if err != nil {
			return fmt.Errorf(`field "envFile": %w`, err)
		}
		env = listed
	}
	for _, values := range []map[string]scalar{e.Command.Env, e.Environment, e.Env} {
		maps.Copy(env, x.all("env", values, x.path))
	}
	if len(env) > 0 {
		c.Env = env
	}
	return nil
}

// onlyComment matches a line whose comment the library would take for its value.
var onlyComment = regexp.MustCompile(`(?m)^([\w .]+=)[ \t]*#.*`)

// readEnvFile returns the variables of an envFile. A dollar in it may be part of a password, and
// the library would drop it with the letters after it, so a NUL stands in for it meanwhile.
func readEnvFile(path string) (env map[string]string, err error) {
	data, err := textfile.Read(path, 1<<20)
	if err != nil {
		return nil, err
	}
	// The library's error quotes the file, secrets included, and it indexes past some odd values.
	malformed := fmt.Errorf("%s: want lines of the form NAME=VALUE", path)
	defer func() {
		if recover() != nil {
			env, err = nil, malformed
		}
	}()
	text := onlyComment.ReplaceAllString(string(data), "$1")
	env, err = godotenv.Unmarshal(strings.ReplaceAll(text, "$", "\x00") + "\n")
	if _, nameless := env[""]; err != nil || nameless {
		return nil, malformed
	}
	for name, value := range env {
		if strings.ContainsAny(name, " \t") { // the library takes Windows' "set NAME" for a name
			return nil, malformed
		}
		env[name] = strings.ReplaceAll(value, "\x00", "$")
	}
	return env, nil
}

// isCommandLine reports whether command has spaces, and is no file's name.
func (p place) isCommandLine(command, dir string) bool {
	return strings.Contains(command, " ") && !exists(under(dir, command)) && !exists(under(under(p.project, dir), command))
}

// base returns the folder at which an entry's relative paths start, or "" for the working
// directory. Editors start them at the project. An entry that names what only the working
// directory has was not written for an editor.
func (p place) base(paths []string) string {
	onlyHere := func(path string) bool {
		return path != "" && exists(under(p.cwd, path)) && !exists(under(p.project, path))
	}
	if p.project == "" || sameFolder(p.project, p.cwd) || slices.ContainsFunc(paths, onlyHere) {
		return ""
	}
	return p.project
}

// under returns path as seen from dir, which may be empty.
func under(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// An oauthEntry is a server's "oauth", or Cursor's "auth". Case does not matter in its keys.
type oauthEntry struct {
	Enabled          *bool  `json:"enabled"`
	ClientID         scalar `json:"clientId"`
	ClientIDSnake    scalar `json:"client_id"`
	Secret           string `json:"clientSecret"`
	SecretSnake      string `json:"client_secret"`
	Scopes           words  `json:"scopes"`
	Scope            words  `json:"scope"`
	RedirectURI      string `json:"redirectUri"`
	CallbackPort     scalar `json:"callbackPort"`
	AuthorizationURL string `json:"authorizationUrl"`
	TokenURL         string `json:"tokenUrl"`
}

func (e *oauthEntry) UnmarshalJSON(data []byte) error {
	type plain oauthEntry // without this method
	switch data[0] {
	case 't', 'f':
		return json.Unmarshal(data, &e.Enabled)
	case '"': // "oauth", or the name of some other way
		e.Enabled = new(bytes.Contains(bytes.ToLower(data), []byte("oauth")))
		return nil
	}
	return json.Unmarshal(data, (*plain)(e))
}

func (e *oauthEntry) config(x *expander) *OAuth {
	if e.Enabled != nil && !*e.Enabled {
		return nil
	}
	text := func(s string) string { return x.text("oauth", s) }
	o := &OAuth{
		ClientID: text(string(cmp.Or(e.ClientID, e.ClientIDSnake))), ClientSecret: text(cmp.Or(e.Secret, e.SecretSnake)),
		RedirectURL: text(e.RedirectURI), AuthURL: text(e.AuthorizationURL), TokenURL: text(e.TokenURL),
	}
	for _, scopes := range slices.Concat(e.Scopes, e.Scope) {
		o.Scopes = append(o.Scopes, strings.Fields(text(scopes))...)
	}
	if o.RedirectURL == "" && e.CallbackPort != "" {
		port := strings.TrimSuffix(text(string(e.CallbackPort)), ".0")
		o.RedirectURL = "http://localhost:" + port + "/callback" // as registered for Claude Code
	}
	return o
}

// words are a list of strings, of which one may be written alone.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(w))
}
