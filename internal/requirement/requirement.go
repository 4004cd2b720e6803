// Package requirement reads the names of Python packages as pip takes them.
package requirement

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// A Requirement is a package with its extras and versions, in lower case and without spaces.
type Requirement struct{ Name, Rest string }

var pattern = sync.OnceValue(func() *regexp.Regexp {
	const name, bound = `[a-z\d](?:[\w.-]*[a-z\d])?`, `(?:[<>]=?|[=!~]=|===) *[\w.*+!-]+ *`
	return regexp.MustCompile(`^(` + name + `) *(\[ *` + name + `(?: *, *` + name + `)* *\])? *(` + bound + `(?:, *` + bound + `)*)?$`)
})

// Parse reads entries such as "pandas[excel]>=2". Options, paths and URLs are refused.
func Parse(entries []string) (all []Requirement, err error) {
	for i, entry := range entries {
		parts := pattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(entry)))
		if parts != nil {
			all = append(all, Requirement{parts[1], strings.ReplaceAll(parts[2]+parts[3], " ", "")})
			continue
		}
		which := fmt.Sprintf("%q", clip.Line(entry, 100))
		if strings.ContainsAny(entry, "@:") { // a URL may hold a password
			which = fmt.Sprint("number ", i+1)
		}
		return nil, fmt.Errorf("package %s: want a name with optional extras and versions, such as pandas[excel]>=2, "+
			"and no option, path or URL", which)
	}
	return all, nil
}
