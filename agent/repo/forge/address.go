package forge

// This file reads the URLs that people paste.

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	webURL    = regexp.MustCompile(`(?i)^(https?://|(www\.)?github\.com/)\S+$`)
	gitURL    = regexp.MustCompile(`(?i)^(https?|ssh|git|file)://.`)
	scpLike   = regexp.MustCompile(`^(?:([^/\s]+)@)?(\w[\w.-]+|\[[0-9a-fA-F:]+\]):([^:\\\s]\S*)$`) // one letter is a drive
	issuePath = regexp.MustCompile(`^(.*?/[^/]+/[^/]+)/(issues|pulls?)/([0-9]+)(/.*)?$`)
	// In user:12/34@host, a part of the password would pass for a port and a path.
	strayAt  = regexp.MustCompile(`(?s)^\w+://[^/?#]*:[^/?#]*[/?#].*@`)
	repoPath = regexp.MustCompile(`^(.*)/(\w[\w.-]*)/([\w.-]*[\w-][\w.-]*)$`)
)

// IsIssueURL reports whether s is meant as the URL of an issue, rather than as
// its text or the name of a file. That is so for any web address that stands
// alone, so that [New] can say what is wrong with one of a pull request.
func IsIssueURL(s string) bool { return webURL.MatchString(strings.TrimSpace(s)) }

// IsGitURL reports whether s is a URL that git can clone, rather than a
// directory: https, http, ssh, git, file, or the form git@host:owner/name.
func IsGitURL(s string) bool {
	return gitURL.MatchString(s) || !strings.Contains(s, "://") && scpLike.MatchString(s)
}

// Redact returns a URL without the login that it may hold, for printing or
// storing. It leaves the name of a directory as it is.
func Redact(s string) string {
	if !IsGitURL(s) && !strings.Contains(s, "://") {
		return s
	}
	r, err := parseRemote(s)
	if err != nil { // there is no telling where the password ends
		scheme, rest, _ := strings.Cut(s, "://")
		return scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	return r.text
}

// A remote is a git URL.
type remote struct {
	text  string        // for git and for people: it holds no secret
	url   *url.URL      // without a login; the scp-like form has the scheme ssh
	login *url.Userinfo // what an http URL held, or nil
}

// errBadURL does not quote the URL, which may hold a password.
var errBadURL = errors.New("the URL is not valid; special characters in a password need percent-encoding")

func parseRemote(s string) (remote, error) {
	if m := scpLike.FindStringSubmatch(s); m != nil && !strings.Contains(s, "://") {
		text := m[2] + ":" + m[3]
		if user, _, _ := strings.Cut(m[1], ":"); user != "" {
			text = user + "@" + text
		}
		return remote{text: text, url: &url.URL{Scheme: "ssh", Host: m[2], Path: "/" + strings.TrimPrefix(m[3], "/")}}, nil
	}
	u, err := url.Parse(s)
	if err != nil || !gitURL.MatchString(s) {
		return remote{}, errBadURL
	}
	if u.Scheme == "file" {
		return remote{text: s, url: u}, nil
	}
	if u.Hostname() == "" || strayAt.MatchString(s) {
		return remote{}, errBadURL
	}
	login := u.User
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	r := remote{text: u.String(), url: u}
	if r.isWeb() {
		r.login = login // even a name alone can be a token
	} else if login != nil {
		named := *u
		named.User = url.User(login.Username())
		r.text = named.String()
	}
	return r, nil
}

func (r remote) isWeb() bool { return r.url.Scheme == "https" || r.url.Scheme == "http" }

// liesOn reports whether r is on the server of u. The port of ssh says nothing
// about that of the web.
func (r remote) liesOn(u *url.URL) bool {
	if r.isWeb() {
		return server(r.url) == server(u)
	}
	return strings.EqualFold(r.url.Hostname(), u.Hostname())
}

// split returns the forge's front page, the owner and the name, if r has the
// form of a repository on a forge.
func (r remote) split() (root *url.URL, owner, name string, ok bool) {
	m := repoPath.FindStringSubmatch(strings.TrimSuffix(strings.TrimRight(r.url.Path, "/"), ".git"))
	if m == nil || r.url.Scheme == "file" {
		return nil, "", "", false
	}
	if r.isWeb() {
		return &url.URL{Scheme: r.url.Scheme, Host: r.url.Host, Path: m[1]}, m[2], m[3], true
	}
	return &url.URL{Scheme: "https", Host: strings.TrimSuffix(r.url.Host, ":"+r.url.Port())}, m[2], m[3], true
}

// parseIssue returns the repository and the number in an issue's URL.
func parseIssue(s string) (remote, int, error) {
	s = strings.TrimSpace(s)
	if !strings.Contains(s, "://") {
		s = "https://" + s
	}
	r, err := parseRemote(s)
	if err != nil {
		return remote{}, 0, fmt.Errorf("the issue: %w", err)
	}
	notIssue := fmt.Errorf("%s is not the URL of an issue on GitHub, Gitea or Forgejo, which ends in OWNER/NAME/issues/NUMBER", r.text)
	m := issuePath.FindStringSubmatch(r.url.Path)
	if m == nil || !r.isWeb() || slices.Contains(strings.Split(m[1], "/"), "-") { // GitLab has /-/issues
		return remote{}, 0, notIssue
	}
	if m[2] != "issues" {
		return remote{}, 0, fmt.Errorf("%s is a pull request, not an issue", r.text)
	}
	r.url.Path, r.url.RawPath = m[1], ""
	number, err := strconv.Atoi(m[3])
	if _, _, _, ok := r.split(); !ok || err != nil || number == 0 {
		return remote{}, 0, notIssue
	}
	return remote{text: r.url.String(), url: r.url}, number, nil
}

// server returns the host and port of a web address in one spelling.
func server(u *url.URL) string {
	host := strings.ToLower(u.Host)
	return strings.TrimSuffix(host, map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
}

// sameOrigin reports whether what is sent to a reaches b, and as safely.
func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && server(a) == server(b) }

func isLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}
