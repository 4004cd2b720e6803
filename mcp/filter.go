package mcp

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

// offers reports whether c lets a model have the server's tool of that name.
func (c Config) offers(name string) bool {
	matches := func(pattern string) bool { return c.matches(pattern, name) }
	return (c.Include == nil || slices.ContainsFunc(c.Include, matches)) && !slices.ContainsFunc(c.Exclude, matches)
}

// matches also tries a tool's name behind its server's, as some hosts write it.
func (c Config) matches(pattern, tool string) bool {
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") } // a slash is no separator here
	ok, _ := path.Match(flat(pattern), flat(tool))
	for _, prefix := range []string{c.Name + "_", c.Name + "__", "mcp__" + c.Name + "__"} {
		if rest, prefixed := strings.CutPrefix(pattern, prefix); prefixed && !ok {
			ok, _ = path.Match(flat(rest), flat(tool))
		}
	}
	return ok || pattern == tool
}

// What hosts call the two filters, in lower case and without separators.
const (
	includeFields = "includetools includedtools allowedtools allowtools enabledtools tools"
	excludeFields = "excludetools excludedtools disabledtools disallowedtools deniedtools denytools blockedtools"
)

// readFilters adds the tool filters among fields to c. It refuses what looks like
// one that it does not know, which must not be dropped.
func (c *Config) readFilters(fields object) error {
	var includeField string
	for _, field := range fields.keys {
		raw, name := fields.values[field], strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(field))
		include, exclude := slices.Contains(strings.Fields(includeFields), name), slices.Contains(strings.Fields(excludeFields), name)
		if !include && !exclude {
			if strings.Contains(name, "tool") && strings.ContainsAny(string(raw[:1]), "[{") {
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
		case exclude:
			c.Exclude = append(c.Exclude, names...)
		case includeField != "":
			return fmt.Errorf("fields %q and %q both list the tools to offer: keep one", includeField, field)
		default:
			c.Include, includeField = names, field
		}
	}
	return nil
}
