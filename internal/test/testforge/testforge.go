// Package testforge serves forges on loopback for tests: a real Gitea, and a
// GitHub that follows its REST description. The same helpers fill and read both.
package testforge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// A Forge is a server that lasts as long as the test which started it.
type Forge struct {
	URL string // of its front page
	API string // for GitHub, the value of GITHUB_API_URL

	addUser func(t testing.TB, name string) (token string)

	mu        sync.Mutex
	tokens    []string
	intercept func(http.ResponseWriter, *http.Request) bool
}

// A User is an account, with a token that may do all that the account may.
type User struct{ Name, Token string }

// A Repo is a repository on a forge.
type Repo struct {
	URL, CloneURL string
	FullName      string // OWNER/NAME
	Owner         User

	forge *Forge
}

// A Pull is a pull request. On Gitea a draft also has WIP: in its title.
type Pull struct {
	Number             int
	URL                string `json:"html_url"`
	Title, Body, State string
	Draft              bool
	Head, Base         struct{ Ref, SHA string }
}

// helperAgent marks the helpers' own requests, which are neither recorded nor intercepted.
const helperAgent = "testforge"

// front records and intercepts the requests to next.
func (f *Forge) front(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() != helperAgent {
			f.mu.Lock()
			if token := Token(r); token != "" && !slices.Contains(f.tokens, token) {
				f.tokens = append(f.tokens, token)
			}
			intercept := f.intercept
			f.mu.Unlock()
			if intercept != nil && intercept(w, r) {
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// Token returns the token in a request to an API or from git, or "".
func Token(r *http.Request) string {
	if user, password, ok := r.BasicAuth(); ok {
		return cmp.Or(password, user)
	}
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// Tokens returns the tokens that have come since the last call, each once.
func (f *Forge) Tokens() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	tokens := f.tokens
	f.tokens = nil
	return tokens
}

// Intercept shows each request to handle, which reports whether it has answered
// in the forge's place. It lasts until the test ends or the next call.
func (f *Forge) Intercept(t testing.TB, handle func(http.ResponseWriter, *http.Request) bool) {
	set := func(handle func(http.ResponseWriter, *http.Request) bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.intercept = handle
	}
	set(handle)
	t.Cleanup(func() { set(nil) })
}

// Call sends body to a path of the API, and decodes the answer into result. Either can be nil.
func (f *Forge) Call(t testing.TB, as User, method, path string, body, result any) {
	t.Helper()
	f.call(t, "Bearer "+as.Token, method, path, body, result)
}

func (f *Forge) call(t testing.TB, authorization, method, path string, body, result any) {
	t.Helper()
	data, err := json.Marshal(body)
	testenv.Check(t, err)
	req, err := http.NewRequest(method, f.API+path, bytes.NewReader(data))
	testenv.Check(t, err)
	req.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}, "User-Agent": {helperAgent}}
	resp, err := http.DefaultClient.Do(req)
	testenv.Check(t, err)
	defer resp.Body.Close()
	data, err = io.ReadAll(resp.Body)
	testenv.Check(t, err)
	if resp.StatusCode >= 300 {
		t.Fatalf("%s %s: %s: %s", method, path, resp.Status, data)
	}
	if result != nil {
		testenv.Check(t, json.Unmarshal(data, result))
	}
}

// User makes an account.
func (f *Forge) User(t testing.TB, name string) User {
	t.Helper()
	return User{name, f.addUser(t, name)}
}

// Repo makes a public repository with the branches and tags of dir. Its default branch is main.
func (f *Forge) Repo(t testing.TB, owner User, name, dir string) *Repo {
	t.Helper()
	return f.repo(t, owner, name, dir, false)
}

// PrivateRepo is [Forge.Repo] for one that only its owner can see.
func (f *Forge) PrivateRepo(t testing.TB, owner User, name, dir string) *Repo {
	t.Helper()
	return f.repo(t, owner, name, dir, true)
}

func (f *Forge) repo(t testing.TB, owner User, name, dir string, private bool) *Repo {
	t.Helper()
	f.Call(t, owner, "POST", "/user/repos", map[string]any{"name": name, "private": private}, nil)
	r := f.named(owner, name)
	r.Git(t, dir, "push -q $URL 'refs/heads/*:refs/heads/*' 'refs/tags/*:refs/tags/*'")
	// Gitea takes note of the first push in the background.
	Await(t, "the first push to be noted", func() bool {
		var answer struct{ Empty bool }
		r.Call(t, owner, "GET", "", nil, &answer)
		return !answer.Empty
	})
	return r
}

func (f *Forge) named(owner User, name string) *Repo {
	fullName := owner.Name + "/" + name
	return &Repo{URL: f.URL + "/" + fullName, CloneURL: f.URL + "/" + fullName + ".git", FullName: fullName, Owner: owner, forge: f}
}

// Await ends the test unless done reports true within half a minute.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// Call is [Forge.Call] with a path below the repository's, such as /issues/1.
func (r *Repo) Call(t testing.TB, as User, method, path string, body, result any) {
	t.Helper()
	r.forge.Call(t, as, method, "/repos/"+r.FullName+path, body, result)
}

// Git runs git in dir as the repository's owner. In args, which a shell reads,
// $URL is the repository's.
func (r *Repo) Git(t testing.TB, dir, args string) string {
	t.Helper()
	u, err := url.Parse(r.CloneURL)
	testenv.Check(t, err)
	u.User = url.UserPassword(r.Owner.Name, r.Owner.Token)
	return testrepo.Shell(t, dir, fmt.Sprintf("URL='%s'; git -c http.userAgent=%s %s", u, helperAgent, args))
}

// Branches returns the commit of each branch.
func (r *Repo) Branches(t testing.TB) map[string]string {
	t.Helper()
	tips := map[string]string{}
	for line := range strings.Lines(r.Git(t, t.TempDir(), "ls-remote --heads $URL")) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		tips[name] = hash
	}
	return tips
}

// Fork makes a fork for another user.
func (r *Repo) Fork(t testing.TB, as User) *Repo {
	t.Helper()
	r.Call(t, as, "POST", "/forks", struct{}{}, nil)
	return r.forge.named(as, path.Base(r.FullName))
}

// Issue opens an issue with the author's comments, and returns its URL. Issues
// and pull requests are numbered together, from 1.
func (r *Repo) Issue(t testing.TB, author User, title, body string, comments ...string) string {
	t.Helper()
	var issue struct{ Number int }
	r.Call(t, author, "POST", "/issues", map[string]string{"title": title, "body": body}, &issue)
	for _, comment := range comments {
		r.Comment(t, author, issue.Number, comment)
	}
	return fmt.Sprintf("%s/issues/%d", r.URL, issue.Number)
}

// Comment adds a comment to an issue.
func (r *Repo) Comment(t testing.TB, author User, number int, body string) {
	t.Helper()
	r.Call(t, author, "POST", fmt.Sprintf("/issues/%d/comments", number), map[string]string{"body": body}, nil)
}

// Pulls returns the first 50 pull requests, open or not, in the order of their numbers.
func (r *Repo) Pulls(t testing.TB) []Pull {
	t.Helper()
	var pulls []Pull
	r.Call(t, r.Owner, "GET", "/pulls?state=all&per_page=50&limit=50", nil, &pulls)
	slices.SortFunc(pulls, func(a, b Pull) int { return a.Number - b.Number })
	return pulls
}

// ClosePull closes a pull request, and leaves its branch.
func (r *Repo) ClosePull(t testing.TB, number int) {
	t.Helper()
	r.Call(t, r.Owner, "PATCH", fmt.Sprintf("/pulls/%d", number), map[string]string{"state": "closed"}, nil)
}
