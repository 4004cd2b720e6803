package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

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
