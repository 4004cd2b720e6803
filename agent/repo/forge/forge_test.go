package forge_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestMain(m *testing.M) {
	// The developer's own helpers and rewrites of URLs stay out of it.
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CONFIG_COUNT", "1") // a login's settings have to come after the user's
	os.Setenv("GIT_CONFIG_KEY_0", "maintenance.auto")
	os.Setenv("GIT_CONFIG_VALUE_0", "false")
	m.Run()
}

type env map[string]string

func (e env) get(name string) string { return e[name] }

// A world is a forge on which ann has repositories, and bob may only read.
type world struct {
	*testforge.Forge
	ann, bob testforge.User
	variable string // of the token
	settings env
	repos    atomic.Int32
}

func newWorld(t *testing.T, f *testforge.Forge, variable string, settings env) *world {
	return &world{Forge: f, ann: f.User(t, "ann"), bob: f.User(t, "bob"), variable: variable, settings: settings}
}

func onGitHub(t *testing.T, apiPath string) (*world, *testforge.Hub) {
	hub := testforge.GitHub(t, apiPath)
	return newWorld(t, hub.Forge, "GITHUB_TOKEN", env{"GITHUB_API_URL": hub.API}), hub
}

func (w *world) env(token string) env {
	e := env{w.variable: token}
	maps.Copy(e, w.settings)
	return e
}

// A project is a repository of ann's with the issue #1, and her clone of it.
type project struct {
	*testforge.Repo
	dir, issue string
	env        env
}

func (w *world) project(t *testing.T) project { return w.newProject(t, w.Repo) }

func (w *world) newProject(t *testing.T, create func(testing.TB, testforge.User, string, string) *testforge.Repo) project {
	dir := testrepo.New(t, testrepo.Files{"shop.py": "total = 1\n"})
	testrepo.Shell(t, dir, "git tag -am first v1")
	repo := create(t, w.ann, fmt.Sprint("shop", w.repos.Add(1)), dir)
	testrepo.Shell(t, dir, "git remote add origin "+repo.CloneURL)
	return project{repo, dir, repo.Issue(t, w.ann, "The total is wrong", "It should be 2."), w.env(w.ann.Token)}
}

func open(t *testing.T, config forge.Config, e env) *forge.Client {
	t.Helper()
	config.Getenv = e.get
	client, err := forge.New(t.Context(), config)
	testenv.Check(t, err)
	return client
}

func (p project) tryPrepare(t *testing.T, work forge.Work) (*forge.Target, error) {
	t.Helper()
	work.Dir = p.dir
	return open(t, forge.Config{Repo: p.dir, Issue: p.issue, PullRequest: true}, p.env).Prepare(t.Context(), work)
}

func (p project) prepare(t *testing.T) *forge.Target {
	t.Helper()
	target, err := p.tryPrepare(t, forge.Work{})
	testenv.Check(t, err)
	return target
}

// commit adds a commit on top of parent, and leaves HEAD where it was.
func (p project) commit(t *testing.T, parent, message string, files testrepo.Files) string {
	t.Helper()
	testrepo.Shell(t, p.dir, "git checkout -q --detach "+parent)
	files.Write(t, p.dir)
	return strings.TrimSpace(testrepo.Pipe(t, p.dir, message, "git add -A; git commit -qF -; git rev-parse HEAD; git checkout -q -"))
}

func (p project) fix(t *testing.T, parent string, total int) string {
	t.Helper()
	return p.commit(t, parent, "Mend the total", testrepo.Files{"shop.py": fmt.Sprintf("total = %d\n", total)})
}

func (p project) publish(t *testing.T, target *forge.Target, commit string, d forge.Description) forge.PullRequest {
	t.Helper()
	pull, err := target.Publish(t.Context(), p.dir, commit, d)
	testenv.Check(t, err)
	return pull
}

// onlyOpen returns the one open pull request.
func (p project) onlyOpen(t *testing.T) testforge.Pull {
	t.Helper()
	pulls := slices.DeleteFunc(p.Pulls(t), func(p testforge.Pull) bool { return p.State != "open" })
	if len(pulls) != 1 {
		t.Fatalf("want one open pull request, got %+v", pulls)
	}
	return pulls[0]
}

func wantError(t *testing.T, err error, wants ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error with %q", wants)
	}
	testrepo.Contains(t, err.Error(), wants...)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var (
	proven   = forge.Description{Title: "Mend the total", Cause: "It was off by one.", Command: "pytest", Cost: "$0.02"}
	unproven = forge.Description{Title: "Mend the total", Draft: true, Why: "No test shows the fix."}
)

// stories hold on every forge.
var stories = map[string]func(*testing.T, *world){
	"FromIssueToPullRequest": fromIssueToPullRequest,
	"ContinuedRun":           continuedRun,
	"TakenBranches":          takenBranches,
	"Race":                   race,
	"LinkedIssues":           linkedIssues,
}

func TestGitHub(t *testing.T) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, _ := onGitHub(t, "/api/v3")
			story(t, w)
		})
	}
}

func fromIssueToPullRequest(t *testing.T, w *world) {
	p := w.newProject(t, w.PrivateRepo)
	p.Comment(t, w.ann, 1, "Also with\r\ntwo items.")
	config := forge.Config{Issue: p.issue + "/?x=1#issuecomment-7", PullRequest: true}
	client := open(t, config, p.env)
	issue, err := client.Issue(t.Context())
	testenv.Check(t, err)
	equal(t, issue, forge.Issue{URL: p.issue, Number: 1, Title: "The total is wrong",
		Text: "The total is wrong\n\nReported by ann:\n\nIt should be 2.\n\n---\nComment by ann:\n\nAlso with\ntwo items.\n"})

	p.dir = filepath.Join(t.TempDir(), "clone")
	testenv.Check(t, client.Clone(t.Context(), p.dir))
	equal(t, testrepo.Shell(t, p.dir, "git describe"), "v1\n")
	target, err := client.Prepare(t.Context(), forge.Work{Dir: p.dir})
	testenv.Check(t, err)
	commit := p.fix(t, "HEAD", 2)
	pull := p.publish(t, target, commit, proven)
	made := p.onlyOpen(t)
	equal(t, pull, forge.PullRequest{Number: 2, URL: made.URL, Branch: "agentsmith/issue-1", Base: "main"})
	equal(t, []string{made.Title, made.Head.SHA}, []string{"Mend the total", commit})
	testrepo.Contains(t, made.Body, "Fixes #1\n", "It was off by one.", "$0.02")
	for name, content := range testrepo.Read(t, p.dir) {
		if strings.Contains(content, w.ann.Token) || strings.Contains(content, "Authorization") {
			t.Errorf("%s holds the token", name)
		}
	}

	equal(t, p.prepare(t).Open, &pull)
	_, err = open(t, forge.Config{Repo: p.dir, Issue: p.URL + "/issues/2"}, p.env).Issue(t.Context())
	wantError(t, err, "is a pull request")

	for token, want := range map[string]string{"": "set " + w.variable, "expired": w.variable + " is wrong", w.bob.Token: w.variable + " gives no access"} {
		_, err = open(t, config, w.env(token)).Issue(t.Context())
		wantError(t, err, p.issue, want)
	}
}

func continuedRun(t *testing.T, w *world) {
	p := w.project(t)
	first := p.fix(t, "HEAD", 2)
	pull := p.publish(t, p.prepare(t), first, unproven)
	made := p.onlyOpen(t)
	equal(t, []bool{pull.Draft, made.Draft}, []bool{true, true})
	testrepo.Contains(t, made.Body, "Refs #1\n", "No test shows the fix.", "!Fixes")

	second := p.fix(t, first, 3)
	pull = p.publish(t, p.prepare(t), second, proven)
	made = p.onlyOpen(t)
	equal(t, []any{pull.Draft, made.Draft, made.Title, p.Branches(t)[pull.Branch]}, []any{false, false, "Mend the total", second})
	testrepo.Contains(t, made.Body, "Fixes #1\n", "!draft")

	// The pull request is a draft before an unproven commit arrives, even one that then fails to.
	target, third := p.prepare(t), p.fix(t, second, 4)
	theirs := p.fix(t, second, 5)
	var once sync.Once
	w.Intercept(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, p.FullName+".git") && strings.HasSuffix(r.URL.RawQuery, "receive-pack") {
			once.Do(func() {
				equal(t, p.onlyOpen(t).Draft, true)
				p.Git(t, p.dir, "push -q $URL "+theirs+":refs/heads/"+pull.Branch)
			})
		}
		return false
	})
	for range 2 { // during the push, and before it
		_, err := target.Publish(t.Context(), p.dir, third, unproven)
		wantError(t, err, "someone else or another run has pushed to agentsmith/issue-1")
	}
	equal(t, p.Branches(t)[pull.Branch], theirs)
}

func takenBranches(t *testing.T, w *world) {
	p := w.project(t)
	fork := p.Fork(t, w.bob)
	fork.Git(t, p.dir, "push -q $URL "+p.fix(t, "HEAD", 9)+":refs/heads/agentsmith/issue-1")
	p.Call(t, w.bob, "POST", "/pulls",
		map[string]string{"title": "Bob's", "body": "Made by Agent Smith for `issue-1`.", "head": "bob:agentsmith/issue-1", "base": "main"}, nil)
	first := p.fix(t, "HEAD", 2)
	pull := p.publish(t, p.prepare(t), first, proven)
	equal(t, []any{pull.Number, pull.Branch}, []any{3, "agentsmith/issue-1"})

	p.ClosePull(t, 3)
	pull = p.publish(t, p.prepare(t), p.fix(t, "HEAD", 3), proven)
	equal(t, []any{pull.Number, pull.Branch, p.Branches(t)["agentsmith/issue-1"]}, []any{4, "agentsmith/issue-1-2", first})
	equal(t, p.prepare(t).Open, &pull)

	p.env = w.env(w.bob.Token)
	_, err := p.tryPrepare(t, forge.Work{})
	wantError(t, err, w.variable+" may not push to "+p.URL)
	p.env = w.env("")
	_, err = p.tryPrepare(t, forge.Work{})
	wantError(t, err, "needs a token; set "+w.variable)
}

func race(t *testing.T, w *world) {
	p := w.project(t)
	commit := p.fix(t, "HEAD", 2)
	commits := []string{commit, commit, p.fix(t, "HEAD", 3)}
	targets := []*forge.Target{p.prepare(t), p.prepare(t), p.prepare(t)}
	pulls, errs := make([]forge.PullRequest, 3), make([]error, 3)
	var wg sync.WaitGroup
	for i, target := range targets {
		wg.Go(func() { pulls[i], errs[i] = target.Publish(t.Context(), p.dir, commits[i], proven) })
	}
	wg.Wait()
	made, branches := p.onlyOpen(t), p.Branches(t)
	equal(t, len(branches), 2)
	for i, err := range errs {
		if won := commits[i] == branches[made.Head.Ref]; pulls[i].URL != made.URL || won && err != nil || !won && !errors.Is(err, forge.ErrRaced) {
			t.Errorf("run %d: %+v, %v", i, pulls[i], err)
		}
	}
}
