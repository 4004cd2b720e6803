package openai

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/provider"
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

	mu    sync.Mutex
	pools map[string]*Pool
}

// FromSpec returns a client for a spec of the form "provider:model". The model's
// name may hold further colons. A provider alone stands for its [Preset.Model].
func (e *Env) FromSpec(spec string) (*Client, error) {
	vars := e.sources()
	p, model, err := e.parseSpec(spec, vars)
	if err != nil {
		return nil, err
	}
	return e.client(p, model, vars)
}

// URL returns what [Client.URL] would for the client of a spec. It needs no key.
func (e *Env) URL(spec string) (string, error) {
	if client, err := e.FromSpec(spec); err == nil {
		return client.URL(), nil // which masks a key in the path
	}
	p, _, err := e.parseSpec(spec, e.sources())
	if err != nil {
		return "", err
	}
	u, err := parseBase(p.URL)
	if err != nil {
		return "", err
	}
	return public(u), nil
}

func (e *Env) parseSpec(spec string, vars sources) (endpoint, string, error) {
	presets := e.presets(vars)
	name, model, _ := strings.Cut(spec, ":")
	name = canonicalName(name)
	i := slices.IndexFunc(presets, func(p Preset) bool { return envName(p.Name) == envName(name) })
	if i < 0 {
		return endpoint{}, "", fmt.Errorf("openai: %q names no known provider: write PROVIDER:MODEL with one of %s, or declare your own in NAME_BASE_URL",
			spec, strings.Join(names(presets), ", "))
	}
	p := presets[i]
	if model = cmp.Or(strings.TrimSpace(model), p.Model); model == "" {
		return endpoint{}, "", fmt.Errorf("openai: %q names no model: write %s:MODEL", spec, p.Name)
	}
	return e.endpoint(p, vars), model, nil
}

// FromURL returns a client for a model at a base URL. A URL with the scheme,
// host and port of a preset or an alias gets its keys. Any other gets those in
// LLM_API_KEY, or none.
func (e *Env) FromURL(model, url string) (*Client, error) {
	u, err := parseBase(url)
	if err != nil {
		return nil, err
	}
	vars := e.sources()
	p, _ := presetAt(e.presets(vars), u)
	to := endpoint{Preset: p}
	if p.Name != "" && !slices.Contains(Presets(), p) {
		to = e.endpoint(p, vars)
	}
	if to.KeyVar == "" && vars.keys(otherKeyVar) != nil {
		to.KeyVar, to.fileVar = otherKeyVar, ""
	}
	to.URL = url
	return e.client(to, model, vars)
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
	return "", &Error{Kind: provider.ErrAuth, Message: "no API key is set: set one of " + strings.Join(wanted, ", "), unsent: true}
}

// endpoint returns one of [Env.presets] with what the variables say of it.
func (e *Env) endpoint(p Preset, vars sources) endpoint {
	switch {
	case slices.Contains(e.Aliases, p):
		return endpoint{Preset: p}
	case slices.Contains(Presets(), p):
		return vars.moved(p)
	}
	return vars.moved(Preset{Name: p.Name})
}

func (e *Env) client(p endpoint, model string, vars sources) (*Client, error) {
	u, err := parseBase(p.URL)
	if err != nil {
		return nil, fmt.Errorf("%w (provider %s)", err, p.Name)
	}
	keys := vars.keysFor(p)
	if p.KeyVar != "" && len(keys) == 0 {
		message := fmt.Sprintf("no key for %s: set %s", p.Name, p.KeyVar)
		if p.fileVar != "" {
			message += fmt.Sprintf(" in the file that sets %s, or set that in the environment too", p.fileVar)
		}
		return nil, &Error{Kind: provider.ErrAuth, Message: message, unsent: true}
	}
	config := e.Config
	config.Model, config.URL, config.Keys = model, p.URL, nil
	if config.Pool, err = e.pool(canonicalHost(u.Host), keys); err != nil {
		return nil, errors.Join(err, fmt.Errorf("check %s", p.KeyVar))
	}
	return newClient(config, p.Name)
}

func (e *Env) pool(host string, keys []string) (*Pool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	id := host + " " + strings.Join(keys, " ")
	if pool := e.pools[id]; pool != nil {
		return pool, nil
	}
	pool, err := NewPool(keys...)
	if err != nil {
		return nil, err
	}
	if e.pools == nil {
		e.pools = map[string]*Pool{}
	}
	e.pools[id] = pool
	return pool, nil
}

// presets lists the aliases given in Go, the built-in presets, and the aliases
// that variables declare, in this order.
func (e *Env) presets(vars sources) []Preset {
	presets := slices.Concat(e.Aliases, Presets())
	for _, name := range vars.names() {
		prefix, ok := strings.CutSuffix(name, "_BASE_URL")
		known := slices.ContainsFunc(presets, func(p Preset) bool { return envName(p.Name) == envName(canonicalName(prefix)) })
		if ok && !known && prefix != "" {
			presets = append(presets, vars.moved(Preset{Name: strings.ToLower(prefix)}).Preset)
		}
	}
	return presets
}

func names(presets []Preset) []string {
	var list []string
	for _, p := range presets {
		list = append(list, p.Name)
	}
	return list
}

// envName spells a preset's name as the start of a variable's.
func envName(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(name))
}
