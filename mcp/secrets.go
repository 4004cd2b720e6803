package mcp

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// minSecret is the length below which a value is left alone, since hiding it would garble other words.
const minSecret = 8

var (
	secretName = regexp.MustCompile(`(?i)key|token|secret|passw|auth|credential|cookie|(^|[_-])pat($|[_-])`)
	// namedValue matches the likes of --api-key=VALUE, KEY=VALUE and "Authorization: VALUE".
	namedValue = regexp.MustCompile(`^([\w-]+)(?:=|: *)(.*)`)
	scheme     = regexp.MustCompile(`(?i)^(bearer|basic|token) +`)
	// urlPassword and urlParameter find a URL's parts as they are written, wherever it stands.
	urlPassword  = regexp.MustCompile(`://[^/:@\s]*:([^/\s]+)@`)
	urlParameter = regexp.MustCompile(`[?&]([\w.-]+)=([^&#\s]+)`)
	// keyInPath matches a part of a URL's path that is too long to be a word.
	keyInPath = regexp.MustCompile(`[^/]{24,}`)
)

// redactor hides the secrets that the server was given, should it or the SDK repeat them.
func (c Config) redactor() *strings.Replacer {
	secrets := slices.DeleteFunc(c.secrets(), func(s string) bool { return len(s) < minSecret })
	// One secret may start with another, and a Replacer takes the first that matches.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	u, _ := url.Parse(c.URL) // withDefaults has checked it
	if target := u.RequestURI(); len(target) >= minSecret {
		pairs = append(pairs, target+`": `, `/…": `) // the SDK turns some errors of net/http into words
	}
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[redacted]")
	}
	return strings.NewReplacer(pairs...)
}

// secrets returns the values in c that are secrets by their name or their place.
func (c Config) secrets() (secrets []string) {
	named := func(name string, values ...string) {
		for _, value := range values {
			if secretName.MatchString(name) {
				secrets = append(secrets, scheme.ReplaceAllString(value, ""))
			}
		}
	}
	for _, settings := range []map[string]string{c.Env, c.Headers} {
		for name, value := range settings {
			named(name, value)
		}
	}
	for i, arg := range c.Args {
		if m := namedValue.FindStringSubmatch(arg); m != nil {
			named(m[1], m[2])
		} else if strings.HasPrefix(arg, "-") && i+1 < len(c.Args) && !strings.HasPrefix(c.Args[i+1], "-") {
			named(arg, c.Args[i+1])
		}
	}
	u, _ := url.Parse(c.URL) // withDefaults has checked it
	secrets = append(secrets, keyInPath.FindAllString(u.EscapedPath(), -1)...)

	all := strings.Join(slices.Concat([]string{c.URL}, c.Args, slices.Collect(maps.Values(c.Env)), slices.Collect(maps.Values(c.Headers))), "\n")
	for _, m := range urlPassword.FindAllStringSubmatch(all, -1) {
		plain, _ := url.PathUnescape(m[1]) // empty if it is malformed
		secrets = append(secrets, m[1], plain)
	}
	for _, m := range urlParameter.FindAllStringSubmatch(all, -1) {
		plain, _ := url.QueryUnescape(m[2])
		named(m[1], m[2], plain)
	}
	// A file or a shell may have expanded a variable in a place that has no name.
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.Contains(all, value) {
			named(name, value)
		}
	}
	return secrets
}
