package openai

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/endpoint"
)

// otherKeyVar holds the key for a URL that belongs to no preset.
const otherKeyVar = "LLM_API_KEY"

// FromEnv returns a client for a spec of the form "provider:model", with the
// keys in the process's environment. See [Env.FromSpec].
func FromEnv(spec string) (*Client, error) { return new(Env).FromSpec(spec) }

// FromURL returns a client for a model at a base URL, with the keys in the
// process's environment. See [Env.FromURL].
func FromURL(model, url string) (*Client, error) { return new(Env).FromURL(model, url) }

// An Env makes clients from environment variables. Its clients share one [Pool]
// for each provider. The zero value reads the process's environment. An Env is
// safe for concurrent use and must not be copied.
//
// The variable NAME_BASE_URL declares the alias "name", or moves the preset of
// that name. An alias takes its keys from NAME_API_KEY, if that is set, or from
// the variable that NAME_KEY_VAR names.
type Env struct {
	// Vars holds the variables as "NAME=value". If nil, [os.Environ] is used.
	Vars []string
	// File holds further variables from a source that others may have written,
	// such as a .env file. Those in Vars win. An endpoint whose URL or key
	// variable File chooses gets only keys that File holds.
	File []string
	// Aliases are further presets. They win over built-in ones of the same name.
	Aliases []Preset
	// Config is the pattern for each client. Its Model, URL, Keys and Pool are ignored.
	Config Config

	pools sync.Map // a *Pool for each host and list of keys
}

// FromSpec returns a client for a spec of the form "provider:model". The model's
// name may hold further colons. A provider alone stands for its [Preset.Model].
func (e *Env) FromSpec(spec string) (*Client, error) { return e.client(e.Resolve(spec, "")) }

// FromURL returns a client for a model at a base URL. A URL with the scheme,
// host and port of a preset or an alias gets its keys. Any other gets those in
// LLM_API_KEY, or none.
func (e *Env) FromURL(model, url string) (*Client, error) {
	return e.client(e.Resolve(model, cmp.Or(url, "?"))) // an empty URL is a broken one
}

func (e *Env) client(config Config, preset string, err error) (*Client, error) {
	if err != nil {
		return nil, err
	}
	return newClient(config, preset)
}

// Resolve returns the configuration for a model at a base URL, or for a spec if url is
// empty, and the name of its preset or alias, if it has one. Pass the configuration to
// a client of another protocol, such as package anthropic's, and that shares its keys
// with this Env's clients. If only the key is missing, the error matches
// [provider.ErrAuth] and the rest is returned too.
func (e *Env) Resolve(model, url string) (config Config, preset string, err error) {
	vars := e.sources()
	var p Preset
	if url == "" {
		p, err = e.parseSpec(model, vars)
	} else {
		p, err = e.parseURL(model, url, vars)
	}
	if err != nil {
		return Config{}, "", err
	}
	config = e.Config
	config.Model, config.URL, config.Keys = p.Model, p.URL, nil
	config.Pool, err = e.pool(p, vars)
	return config, p.Name, err
}

// parseSpec returns the preset that a spec names, as the variables have changed it,
// with the spec's model.
func (e *Env) parseSpec(spec string, vars sources) (Preset, error) {
	presets := e.presets(vars)
	name, model, _ := strings.Cut(spec, ":")
	i := presetNamed(presets, name)
	if i < 0 {
		var names []string
		for _, p := range presets {
			names = append(names, p.Name)
		}
		if model == "" {
			name = "name" // the spec is more likely a model's name than a provider's
		}
		return Preset{}, fmt.Errorf("%q names no known provider: write PROVIDER:MODEL with one of %s, or put your own server's URL in %s_BASE_URL",
			spec, strings.Join(names, ", "), envName(name))
	}
	p := presets[i]
	// An alias from Go is taken as it is, and one from variables has been moved.
	if i >= len(e.Aliases) && slices.Contains(Presets(), p) {
		p = vars.moved(p)
	}
	p.Model = cmp.Or(strings.TrimSpace(model), p.Model)
	if p.Model == "" {
		return Preset{}, fmt.Errorf("%q names no model: write %s:MODEL", spec, p.Name)
	}
	return p, nil
}

// parseURL returns the preset whose keys a URL gets, with that URL and the model.
func (e *Env) parseURL(model, url string, vars sources) (Preset, error) {
	u, err := parseBase(url)
	if err != nil {
		return Preset{}, err
	}
	p := presetAt(e.presets(vars), u)
	if p.KeyVar == "" && vars.keys(otherKeyVar) != nil {
		p.KeyVar, p.fileVar = otherKeyVar, "" // the user chose this URL, and not the file
	}
	p.Model, p.URL = model, url
	return p, nil
}

// DefaultModel returns the spec of the first preset that has a key set and a
// model to start with. If there is none, the error lists the variables to set.
func (e *Env) DefaultModel() (string, error) {
	vars := e.sources()
	var wanted []string
	for _, p := range e.presets(vars) {
		if p.KeyVar == "" || p.Model == "" {
			continue
		}
		if len(vars.keys(p.KeyVar)) > 0 {
			return p.Name + ":" + p.Model, nil
		}
		wanted = append(wanted, p.KeyVar)
	}
	return "", &Error{Kind: provider.ErrAuth, Message: "no API key is set: set one of " + strings.Join(wanted, ", ")}
}

// pool returns the keys that may be sent to p.
func (e *Env) pool(p Preset, vars sources) (*Pool, error) {
	u, err := parseBase(p.URL)
	if err != nil {
		return nil, fmt.Errorf("%w (provider %s)", err, p.Name)
	}
	keys, advice := vars.keys(p.KeyVar), ""
	if p.fileVar != "" {
		keys = vars.file.keys(p.KeyVar)
		advice = fmt.Sprintf(" in the file that sets %s, or set that in the environment too", p.fileVar)
	}
	if p.KeyVar != "" && len(keys) == 0 {
		return nil, &Error{Kind: provider.ErrAuth, Message: fmt.Sprintf("no API key for %s: set %s%s", p.Name, p.KeyVar, advice)}
	}
	pool, err := NewPool(keys...)
	if err != nil {
		return nil, fmt.Errorf("%w\ncheck %s", err, p.KeyVar)
	}
	shared, _ := e.pools.LoadOrStore(canonicalHost(u)+" "+strings.Join(keys, " "), pool)
	return shared.(*Pool), nil
}

// presets lists the aliases given in Go, the built-in presets, and the aliases that
// variables declare, in this order. The built-in ones have not been moved, so that
// [Env.FromURL] finds each at its own host only.
func (e *Env) presets(vars sources) []Preset {
	presets := slices.Concat(e.Aliases, Presets())
	names := slices.AppendSeq(slices.Collect(maps.Keys(vars.own)), maps.Keys(vars.file))
	slices.Sort(names)
	for _, name := range names {
		prefix, ok := strings.CutSuffix(name, "_BASE_URL")
		if ok && prefix != "" && vars.get(name) != "" && presetNamed(presets, prefix) < 0 {
			presets = append(presets, vars.moved(Preset{Name: strings.ToLower(prefix)}))
		}
	}
	return presets
}

// variables holds values by name. A blank one counts as unset.
type variables map[string]string

func parseVariables(list []string) variables {
	vars := variables{}
	for _, entry := range list {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = strings.TrimSpace(value)
	}
	return vars
}

// sources are an [Env]'s variables, kept apart by where they come from.
type sources struct{ own, file variables }

func (e *Env) sources() sources {
	list := e.Vars
	if list == nil {
		list = os.Environ()
	}
	return sources{parseVariables(list), parseVariables(e.File)}
}

func (s sources) get(name string) string { return cmp.Or(s.own[name], s.file[name]) }

// keys never mixes the two sources, or a file could add a key of a stranger's
// account, who would read the requests.
func (s sources) keys(name string) []string {
	if keys := s.own.keys(name); keys != nil {
		return keys
	}
	return s.file.keys(name)
}

// moved returns p with the URL and the key variable that s gives it.
func (s sources) moved(p Preset) Preset {
	prefix, to := envName(p.Name), p
	urlVar, keyVar := prefix+"_BASE_URL", prefix+"_KEY_VAR"
	to.URL = cmp.Or(s.get(urlVar), p.URL)
	if u, err := endpoint.ParseURL(to.URL); err == nil { // a broken URL fails only when it is used
		u.Path = cmp.Or(u.Path, p.path())
		to.URL = u.String()
	}
	if p.KeyVar == "" && s.keys(prefix+"_API_KEY") != nil {
		to.KeyVar = prefix + "_API_KEY"
	}
	to.KeyVar = cmp.Or(s.get(keyVar), to.KeyVar)
	switch {
	case s.own[urlVar] == "" && to.URL != p.URL:
		to.fileVar = urlVar
	case s.own[keyVar] == "" && s.file[keyVar] != "":
		to.fileVar = keyVar
	}
	return to
}

// keys returns the keys in NAME, in NAME_<n> by rising n, and in NAMES.
func (v variables) keys(name string) []string {
	if name == "" {
		return nil
	}
	number := func(variable string) int {
		suffix, ok := strings.CutPrefix(variable, name+"_")
		if n, err := strconv.Atoi(suffix); ok && err == nil {
			return n
		}
		return -1
	}
	numbered := slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(s string) bool { return number(s) < 0 })
	slices.SortStableFunc(numbered, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	var keys []string
	for _, variable := range slices.Concat([]string{name}, numbered, []string{name + "S"}) {
		for key := range strings.SplitSeq(v[variable], ",") {
			if key := strings.TrimSpace(key); key != "" {
				keys = append(keys, key)
			}
		}
	}
	if name == "GOOGLE_API_KEY" { // Google goes by both names
		keys = append(keys, v.keys("GEMINI_API_KEY")...)
	}
	return keys
}
