package forge

// This file decides which forge a URL belongs to, and which token may go there.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A site is one forge.
type site struct {
	github   bool
	web, api *url.URL
	notify   func(string)

	token   string // goes with every request
	reserve string // becomes token when it is needed, if this proves to be a Gitea
	advice  string // what the user can do about there being no token
}

// variable names the environment variable of the site's token.
func (s *site) variable() string {
	if s.github {
		return "GITHUB_TOKEN"
	}
	return "GITEA_TOKEN"
}

// A policy is what the user has said about forges.
type policy struct {
	githubAPI, giteaURL     *url.URL // nil if not set
	githubToken, giteaToken string
	own                     []remote // where the user's own repository lies
	notify                  func(string)
}

func readPolicy(getenv func(string) string) (policy, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	githubAPI, err1 := parseSetting("GITHUB_API_URL", get("GITHUB_API_URL"))
	giteaURL, err2 := parseSetting("GITEA_URL", strings.TrimSuffix(strings.TrimRight(get("GITEA_URL"), "/"), "/api/v1"))
	p := policy{
		githubAPI: githubAPI, githubToken: cmp.Or(get("GITHUB_TOKEN"), get("GH_TOKEN")),
		giteaURL: giteaURL, giteaToken: get("GITEA_TOKEN"),
	}
	// Gitea's own runners describe their forge in GitHub's variables.
	if githubAPI != nil && strings.HasSuffix(githubAPI.Path, "/api/v1") {
		p.githubAPI, p.githubToken = nil, ""
	}
	return p, errors.Join(err1, err2)
}

func parseSetting(name, value string) (*url.URL, error) {
	if value == "" {
		return nil, nil
	}
	r, err := parseRemote(strings.TrimRight(value, "/"))
	if err != nil || !r.isWeb() {
		return nil, fmt.Errorf("%s must be a URL that starts with https:// or http://", name)
	}
	return r.url, nil
}

// repository returns the repository that r names, or nil if no forge has such URLs.
func (p policy) repository(r remote) *repository {
	root, owner, name, ok := r.split()
	if !ok {
		return nil
	}
	s := p.github(r)
	if s == nil {
		s = p.gitea(r, root)
	}
	s.notify = p.notify
	return &repository{site: s, owner: owner, name: name}
}

// github returns the GitHub that r lies on, or nil.
func (p policy) github(r remote) *site {
	public := &url.URL{Scheme: "https", Host: "api.github.com"}
	if api := p.githubAPI; api != nil && !isGitHubCom(api) {
		// A server has its API under /api/v3, and GitHub's cloud on a host of its own.
		web := &url.URL{Scheme: api.Scheme, Host: api.Host, Path: strings.TrimSuffix(api.Path, "/api/v3")}
		if api.Path == "" {
			web.Host = strings.TrimPrefix(api.Host, "api.")
		}
		if r.liesOn(api) || r.liesOn(web) || r.liesOn(www(web)) {
			return &site{github: true, web: web, api: api, token: p.githubToken, advice: "set GITHUB_TOKEN"}
		}
	}
	if !isGitHubCom(r.url) {
		return nil
	}
	s := &site{github: true, web: &url.URL{Scheme: "https", Host: "github.com"}, api: public}
	if p.githubAPI == nil || isGitHubCom(p.githubAPI) {
		s.token, s.advice = p.githubToken, "set GITHUB_TOKEN"
	} else {
		s.advice = "GITHUB_TOKEN goes only to GITHUB_API_URL, which is " + p.githubAPI.Host
	}
	return s
}

// gitea returns the site at root, which can only be taken for a Gitea.
func (p policy) gitea(r remote, root *url.URL) *site {
	named := p.giteaURL != nil && (r.liesOn(p.giteaURL) || r.liesOn(www(p.giteaURL))) &&
		(!r.isWeb() || root.Path == p.giteaURL.Path)
	if named {
		root = p.giteaURL
	}
	s := &site{web: root, api: root, advice: "set GITEA_TOKEN"}
	switch {
	case p.giteaToken == "":
	case named:
		s.token = p.giteaToken
	case p.giteaURL != nil:
		s.advice = "GITEA_TOKEN goes only to GITEA_URL, which is " + p.giteaURL.String()
	case root.Scheme != "https" && !isLoopback(root):
		s.advice = "GITEA_TOKEN is not sent over plain http unless you set GITEA_URL=" + root.String()
	case slices.ContainsFunc(p.own, func(own remote) bool { return own.liesOn(root) }):
		s.reserve = p.giteaToken
	default:
		s.advice = "if GITEA_TOKEN is meant for this forge, set GITEA_URL=" + root.String()
	}
	return s
}

func isGitHubCom(u *url.URL) bool {
	return strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), ".github.com")
}

func www(u *url.URL) *url.URL { return &url.URL{Scheme: u.Scheme, Host: "www." + u.Host} }

// logIn reports whether the site has a token, now that one is needed.
func (s *site) logIn(ctx context.Context) bool {
	if reserve := s.reserve; reserve != "" {
		s.reserve = ""
		// The user's repository may as well lie on a GitLab or a GitHub Enterprise.
		if s.isGitea(ctx) {
			s.token = reserve
		} else {
			s.advice = s.web.String() + " does not answer as a Gitea or Forgejo: name it in GITEA_URL, or in GITHUB_API_URL if it is a GitHub"
		}
	}
	return s.token != ""
}

func (s *site) isGitea(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.api.String()+"/api/v1/version", nil)
	if err != nil {
		return false
	}
	resp, err := s.client().Do(req)
	if refused, ok := errors.AsType[*refusal](err); ok { // as one does that shows nothing to strangers
		return strings.Contains(refused.message, "signed in user")
	} else if err != nil {
		return false
	}
	defer resp.Body.Close()
	var answer struct{ Version string }
	return json.NewDecoder(resp.Body).Decode(&answer) == nil && answer.Version != ""
}
