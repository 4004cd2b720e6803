package testforge

// This file holds the loopback GitHub's accounts, limits and git.

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// A Hub is a GitHub. As there, a token that begins with ghs_ is a workflow's, and
// the API reports no permissions for it.
type Hub struct {
	*Forge

	root, git string

	mu       sync.Mutex
	users    map[string]string // by token
	repos    map[string]*hubRepo
	limit    RateLimit
	limitEnd time.Time
	noDrafts bool
}

// A RateLimit is one of the ways in which GitHub refuses a request.
type RateLimit int

// The primary limit tells when it ends in X-RateLimit-Reset, and a secondary one in Retry-After.
const (
	Primary RateLimit = iota
	Secondary
)

// GitHub starts a GitHub whose API lies under apiPath, which is "" or "/api/v3".
func GitHub(t testing.TB, apiPath string) *Hub {
	t.Helper()
	h := &Hub{Forge: &Forge{}, root: t.TempDir(), git: testenv.Program(t, "git"), users: map[string]string{}, repos: map[string]*hubRepo{}}
	mux := http.NewServeMux()
	for route, handle := range h.routes() {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" "+apiPath+path, h.api(handle))
	}
	mux.Handle("POST "+strings.TrimSuffix(apiPath, "/v3")+"/graphql", h.api(h.graphQL))
	mux.Handle("/", h.api(func(*call) (int, any) { return notFound() }))
	server := httptest.NewServer(h.front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, _, ok := strings.Cut(r.URL.Path[1:], ".git/"); ok {
			h.serveGit(w, r, name)
		} else {
			mux.ServeHTTP(w, r)
		}
	})))
	t.Cleanup(server.Close)
	h.URL, h.API = server.URL, server.URL+apiPath
	h.addUser = func(_ testing.TB, name string) string { return h.newToken("ghp_", name) }
	return h
}

func (h *Hub) newToken(prefix, name string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	token := prefix + rand.Text()
	h.users[token] = name
	return token
}

// WorkflowToken returns a token such as GitHub Actions gives a workflow in the user's repositories.
func (h *Hub) WorkflowToken(user User) string { return h.newToken("ghs_", user.Name) }

// Limit refuses the API's requests for d.
func (h *Hub) Limit(limit RateLimit, d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.limit, h.limitEnd = limit, time.Now().Add(d)
}

// DisableDrafts refuses drafts from now on, as some of GitHub's plans do.
func (h *Hub) DisableDrafts() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.noDrafts = true
}

// A call is a request to the API.
type call struct {
	*http.Request
	header http.Header // of the answer
	user   string      // "" without a token
	repo   *hubRepo    // if the path names one
	input  struct {
		Name, Head, Base, State, Query string
		Title, Body                    *string
		Private, Draft                 bool
		Variables                      struct{ ID string }
	}
}

type (
	object  = map[string]any
	handler func(*call) (status int, answer any)
)

const documentation = "https://docs.github.com/rest"

func refuse(status int, message string) (int, any) {
	return status, object{"message": message, "documentation_url": documentation, "status": strconv.Itoa(status)}
}

func notFound() (int, any) { return refuse(http.StatusNotFound, "Not Found") }

func invalid(detail object) (int, any) {
	return http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "documentation_url": documentation, "errors": []object{detail},
	}
}

func (h *Hub) api(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		status, answer := h.admit(&call{Request: r, header: w.Header(), user: h.users[Token(r)]}, handle)
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer)
	}
}

// admit makes the checks that all of the API has in common.
func (h *Hub) admit(c *call, handle handler) (int, any) {
	c.header.Set("X-RateLimit-Limit", "5000")
	c.header.Set("X-RateLimit-Remaining", "4999")
	c.header.Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
	left := time.Until(h.limitEnd)
	switch {
	case c.user == "" && Token(c.Request) != "":
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case c.user == "" && c.Method != http.MethodGet:
		return refuse(http.StatusUnauthorized, "Requires authentication")
	case left > 0 && h.limit == Primary && c.UserAgent() != helperAgent:
		c.header.Set("X-RateLimit-Remaining", "0")
		c.header.Set("X-RateLimit-Reset", fmt.Sprint(h.limitEnd.Unix()+1))
		return refuse(http.StatusForbidden, "API rate limit exceeded.")
	case left > 0 && c.UserAgent() != helperAgent:
		c.header.Set("Retry-After", fmt.Sprint(int(left/time.Second)+1))
		return refuse(http.StatusTooManyRequests, "You have exceeded a secondary rate limit.")
	}
	if c.Method != http.MethodGet && json.NewDecoder(c.Body).Decode(&c.input) != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	if owner := c.PathValue("owner"); owner != "" {
		c.repo = h.repos[strings.ToLower(owner+"/"+c.PathValue("repo"))]
		if !c.repo.shows(c.user) {
			return notFound()
		}
	}
	return handle(c)
}

// page answers with the page of items that is asked for, and links to the others.
func (h *Hub) page(c *call, items []object) (int, any) {
	query := c.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(max(size, 0), 30), 100)
	last := (len(items) + size - 1) / size
	var links []string
	link := func(rel string, number int) {
		query.Set("page", strconv.Itoa(number))
		links = append(links, fmt.Sprintf("<%s%s?%s>; rel=%q", h.URL, c.URL.Path, query.Encode(), rel))
	}
	if number > 1 {
		link("prev", number-1)
		link("first", 1)
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	if len(links) > 0 {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	return http.StatusOK, append([]object{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}

// serveGit serves git's smart protocol. Only a repository's owner may push.
func (h *Hub) serveGit(w http.ResponseWriter, r *http.Request, name string) {
	h.mu.Lock()
	repo, user := h.repos[strings.ToLower(name)], h.users[Token(r)]
	h.mu.Unlock()
	pushing := strings.HasSuffix(r.URL.RequestURI(), "git-receive-pack")
	switch {
	case user == "" && (Token(r) != "" || pushing || !repo.shows("")):
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
	case !repo.shows(user):
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case pushing && user != repo.owner:
		http.Error(w, fmt.Sprintf("Permission to %s.git denied to %s.", name, user), http.StatusForbidden)
	default:
		body, _ := io.ReadAll(r.Body) // CGI takes no chunks
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		r.URL.Path = "/" + repo.fullName() + strings.TrimPrefix(r.URL.Path, "/"+name)
		backend := cgi.Handler{Path: h.git, Args: []string{"http-backend"}, Stderr: io.Discard,
			Env: []string{"GIT_PROJECT_ROOT=" + h.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + user,
				"GIT_CONFIG_PARAMETERS='receive.autogc=false' 'core.fsync=none'"}}
		backend.ServeHTTP(w, r)
	}
}

func (h *Hub) gitDir(r *hubRepo) string { return filepath.Join(h.root, r.owner, r.name+".git") }

// run returns the output of git, which is empty if it fails.
func (h *Hub) run(args ...string) string {
	cmd := exec.Command(h.git, args...)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	output, _ := cmd.Output()
	return strings.TrimSpace(string(output))
}
