package openai

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// variables holds the variables that are not blank.
type variables map[string]string

func parseVariables(list []string) variables {
	vars := variables{}
	for _, entry := range list {
		name, value, _ := strings.Cut(entry, "=")
		if vars[name] = strings.TrimSpace(value); vars[name] == "" {
			delete(vars, name)
		}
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

func (s sources) names() []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(s.own)), maps.Keys(s.file))
	slices.Sort(all)
	return all
}

// keys never mixes the two sources, or a file could add a key of a stranger's
// account, who would read the requests.
func (s sources) keys(name string) []string {
	if keys := s.own.keys(name); keys != nil {
		return keys
	}
	return s.file.keys(name)
}

// An endpoint is a preset as the variables have changed it.
type endpoint struct {
	Preset
	// fileVar names the variable with which the file chose its URL or its key, if
	// the file did. Only the file's keys are sent then.
	fileVar string
}

// moved returns p with the URL and the key variable that s gives it.
func (s sources) moved(p Preset) endpoint {
	prefix, to := envName(p.Name), endpoint{Preset: p}
	urlVar, keyVar := prefix+"_BASE_URL", prefix+"_KEY_VAR"
	to.URL = cmp.Or(s.get(urlVar), p.URL)
	if u, err := parseBase(to.URL); err == nil {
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

// keysFor returns the keys that may be sent to an endpoint.
func (s sources) keysFor(to endpoint) []string {
	if to.fileVar != "" {
		return s.file.keys(to.KeyVar)
	}
	return s.keys(to.KeyVar)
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
			if key = strings.TrimSpace(key); key != "" {
				keys = append(keys, key)
			}
		}
	}
	if name == "GOOGLE_API_KEY" {
		keys = append(keys, v.keys("GEMINI_API_KEY")...)
	}
	return keys
}
