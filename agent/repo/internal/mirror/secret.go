package mirror

import (
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

var (
	secretDir  = regexp.MustCompile(`(^|/)\.(ssh|aws|gnupg|kube)(/|$)`)
	secretName = regexp.MustCompile(`^(\.env([._-].*)?|.*\.env|\.envrc|\.dev\.vars|[._]netrc|\.pgpass|\.pypirc|\.git-credentials` +
		`|id_(rsa|dsa|ecdsa|ed25519)|.*\.(key|p8|p12|pfx|ppk|jks|keystore|tfstate|tfstate\.backup)` +
		`|\.?(secrets?|credentials)\.(json|toml|ya?ml)|client_secret.*\.json)$`)
	sampleName = regexp.MustCompile(`(^|[._-])(example|sample|template|dist|defaults)([._-]|$)`)

	// Files of these kinds are secret only if they hold a key or a token.
	mayHoldKey = regexp.MustCompile(`^([^.]*|.*\.(pem|crt|asc|json|txt)|\.npmrc|\.yarnrc\.yml)$`)
	key        = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\\[rn]|[\r\n])+\s*[\w+/]{4}|(?m)^\s*(\S*:)?(_authToken|_auth|_password|npmAuthToken)\s*[=:]\s*"?[^$\s"]`)
)

// secret reports whether an entry is an environment file or holds a key. It
// catches what git tracks, or has not been told to ignore.
func secret(file, name string, d fs.DirEntry) bool {
	base := strings.ToLower(path.Base(name))
	switch {
	case namedSecret(name, d.IsDir()):
		return true
	case !d.Type().IsRegular() || !mayHoldKey.MatchString(base) || secretName.MatchString(base):
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 16<<10))
	text := string(data)
	return (strings.Contains(text, "PRIVATE KEY") || strings.HasPrefix(base, ".")) && key.MatchString(text)
}

func namedSecret(name string, isDir bool) bool {
	base := strings.ToLower(path.Base(name))
	return secretDir.MatchString(name) || !isDir && secretName.MatchString(base) && !sampleName.MatchString(base)
}
