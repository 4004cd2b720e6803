package web

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/hostfs"
)

const loginLasts = 30 * 24 * time.Hour

// A guard admits the one user of a workspace.
type guard struct {
	db    *state.DB
	hosts []string
	token string
	// login is what this process gives out as a cookie. Its hash is stored, so that an open tab
	// and a bookmark outlast a restart, and the token in an old terminal does not.
	login string
	// cookie differs for each workspace, since a browser keeps one jar for all ports of a host.
	cookie string
}

func newGuard(db *state.DB, o Options) *guard {
	return &guard{db: db, hosts: o.Hosts, token: rand.Text(), login: rand.Text(), cookie: "agentsmith-" + digest(hostfs.Resolve(o.Data))[:8]}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// admit reports whether a request may be served. If not, it has been answered.
func (g *guard) admit(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case !g.isOwnHost(r):
		http.Error(w, "The workspace does not answer to this host name. If the name is yours, start the workspace with --hostname NAME.", http.StatusForbidden)
	case !isOwnOrigin(r):
		http.Error(w, "The workspace takes no requests from other sites' pages.", http.StatusForbidden)
	case same(r.URL.Query().Get("token"), g.token):
		return g.logIn(w, r)
	case same(r.Header.Get("Authorization"), "Bearer "+g.token), slices.ContainsFunc(r.CookiesNamed(g.cookie), g.isLogin):
		return true
	default:
		http.Error(w, "Open the address that the workspace printed when it started. It ends in ?token= and a secret.", http.StatusUnauthorized)
	}
	return false
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// isOwnHost refuses the name of a site that has pointed its DNS at this machine.
func (g *guard) isOwnHost(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if slices.ContainsFunc(append([]string{"localhost"}, g.hosts...), func(own string) bool { return strings.EqualFold(own, name) }) {
		return true
	}
	ip := net.ParseIP(name)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ip.IsLoopback() || local != nil && local.IP.Equal(ip)
}

// isOwnOrigin is stricter than [http.CrossOriginProtection], in that it covers reading too. A page
// on another port of this machine is sent the cookie, and may only link here.
func isOwnOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "" || site == "none" || site == "same-origin" || r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
}

func (g *guard) isLogin(c *http.Cookie) bool {
	if same(c.Value, g.login) {
		return true
	}
	ok, _ := g.db.HasLogin(digest(c.Value)) // the token still admits if that fails
	return ok
}

// logIn sets the cookie, and sends a browser on to the same address without the token.
func (g *guard) logIn(w http.ResponseWriter, r *http.Request) (serve bool) {
	_ = g.db.AddLogin(digest(g.login), time.Now().Add(loginLasts)) // on a full disk it lasts as long as the process
	http.SetCookie(w, &http.Cookie{
		Name: g.cookie, Value: g.login, Path: "/", MaxAge: int(loginLasts.Seconds()), HttpOnly: true, Secure: r.TLS != nil,
		SameSite: http.SameSiteLaxMode, // under Strict, a link to a job in a chat would not open
	})
	if r.Method != http.MethodGet || !strings.Contains(r.Header.Get("Accept"), "text/html") {
		return true
	}
	query := r.URL.Query()
	query.Del("token")
	here := url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, "/"), RawQuery: query.Encode()} // two slashes would name another host
	http.Redirect(w, r, here.String(), http.StatusSeeOther)
	return false
}
