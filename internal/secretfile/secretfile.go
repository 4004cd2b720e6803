// Package secretfile tells which files of a project hold its secrets. Neither a model nor
// the web workspace is shown those, even if git tracks them or has not been told to ignore them.
package secretfile

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

var (
	secretDir  = regexp.MustCompile(`(^|/)\.(ssh|aws|gnupg|kube)(/|$)`)
	secretName = regexp.MustCompile(`^(\.env([._-].*)?|.*\.env|\.envrc|\.dev\.vars|[._]netrc|\.pgpass|\.pypirc|\.git-credentials` +
		`|id_(rsa|dsa|ecdsa|ed25519)|.*\.(key|p8|p12|pfx|ppk|jks|keystore|tfstate|tfstate\.backup)` +
		`|\.?(secrets?|credentials)\.(json|toml|ya?ml)|client_secret.*\.json)$`)
	sampleName = regexp.MustCompile(`(^|[._-])(example|sample|template|dist|defaults)([._-]|$)`)

	// Files of these kinds are secret only if they hold a key or a token.
	keyKind = regexp.MustCompile(`^([^.]*|.*\.(pem|crt|asc|json|txt)|\.npmrc|\.yarnrc\.yml)$`)
	key     = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\\[rn]|[\r\n])+\s*[\w+/]{4}|(?m)^\s*(\S*:)?(_authToken|_auth|_password|npmAuthToken)\s*[=:]\s*"?[^$\s"]`)
)

// keyWindow is how far into a file a key is looked for.
const keyWindow = 16 << 10

// Is reports whether an entry is an environment file or holds a key. Its path is file
// on the host, and name from the top of the project, with slashes.
func Is(file, name string, d fs.DirEntry) bool {
	return Named(name, d.IsDir()) || d.Type().IsRegular() && MayHoldKey(name) && HoldsKey(name, hostfs.Head(file, keyWindow))
}

// Named is the part of [Is] that needs only the path.
func Named(name string, isDir bool) bool {
	base := strings.ToLower(path.Base(name))
	return secretDir.MatchString(name) || !isDir && secretName.MatchString(base) && !sampleName.MatchString(base)
}

// IsEnv reports whether a base name is that of a .env file, in which people keep API keys.
// It is narrower than [Named], for files that a user has chosen to give to a sandbox:
// a task may well be about a key or a certificate.
func IsEnv(base string) bool {
	kind, dotted := strings.CutPrefix(base, ".env.")
	return base == ".env" || base == ".envrc" || dotted && !slices.Contains([]string{"example", "sample", "template"}, kind)
}

// MayHoldKey reports a file that is secret if it holds a key.
func MayHoldKey(name string) bool {
	base := strings.ToLower(path.Base(name))
	return keyKind.MatchString(base) && !secretName.MatchString(base)
}

// HoldsKey reports whether a private key or a registry's token stands near the start of a file.
func HoldsKey(name string, content []byte) bool {
	content = content[:min(len(content), keyWindow)]
	// The cheap tests spare most files the slow one.
	return (bytes.Contains(content, []byte("PRIVATE KEY")) || strings.HasPrefix(path.Base(name), ".")) && key.Match(content)
}
