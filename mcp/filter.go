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
	matches := func(pattern string) bool {
		// A slash is no separator in a tool's name.
		ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return ok || pattern == name
	}
	return (c.Include == nil || slices.ContainsFunc(c.Include, matches)) && !slices.ContainsFunc(c.Exclude, matches)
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
