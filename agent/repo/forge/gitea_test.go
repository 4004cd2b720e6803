package forge_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestGitea(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testforge.Gitea(t, "/code/git"), "GITEA_TOKEN", nil)
	t.Run("Tokens", func(t *testing.T) { giteaTokens(t, w) }) // alone, since it counts tokens
	t.Run("HostileText", func(t *testing.T) {
		t.Parallel()
		hostileText(t, w)
	})
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, w)
		})
	}
}

func giteaTokens(t *testing.T, w *world) {
	p := w.newProject(t, w.PrivateRepo)
	elsewhere := testrepo.New(t, nil)
	testrepo.Shell(t, elsewhere, "git remote add origin http://127.0.0.1:1/ann/shop.git")
	token := w.ann.Token
	for name, c := range map[string]struct {
		config forge.Config
		env    env
		want   string // "" if the token is sent
	}{
		"a typed URL":       {forge.Config{Repo: p.CloneURL}, p.env, ""},
		"a remote":          {forge.Config{Repo: p.dir}, p.env, ""},
		"GITEA_URL":         {forge.Config{}, env{"GITEA_TOKEN": token, "GITEA_URL": w.URL + "/"}, ""},
		"only an issue":     {forge.Config{}, p.env, "set GITEA_URL=" + w.URL},
		"another forge":     {forge.Config{Repo: elsewhere, PullRequest: true}, p.env, "set GITEA_URL=" + w.URL},
		"another GITEA_URL": {forge.Config{Repo: p.dir}, env{"GITEA_TOKEN": token, "GITEA_URL": "http://127.0.0.1:1"}, "goes only to GITEA_URL"},
		"GitHub's":          {forge.Config{Repo: p.dir}, env{"GITHUB_TOKEN": token, "GH_TOKEN": token}, "set GITEA_TOKEN"},
		"a runner's":        {forge.Config{Repo: p.dir}, env{"GITHUB_TOKEN": token, "GITHUB_API_URL": w.API}, "set GITEA_TOKEN"},
	} {
		t.Run(name, func(t *testing.T) {
			c.config.Issue = p.issue
			_, err := open(t, c.config, c.env).Issue(t.Context())
			if c.want == "" {
				testenv.Check(t, err)
				equal(t, w.Tokens(), []string{token})
			} else {
				wantError(t, err, c.want)
				equal(t, w.Tokens(), nil)
			}
		})
	}

	p.env = w.env(w.ScopedToken(t, w.ann, "read:repository", "read:issue"))
	_, err := p.tryPrepare(t, forge.Work{})
	wantError(t, err, "GITEA_TOKEN may not push")

	// The scopes that the manual names are enough, also under the repository's former name.
	p.env = w.env(w.ScopedToken(t, w.ann, "write:repository", "read:issue"))
	p.Call(t, w.ann, "PATCH", "", map[string]string{"name": "renamed"}, nil)
	testenv.Check(t, open(t, forge.Config{Repo: p.CloneURL}, p.env).Clone(t.Context(), t.TempDir()))
	target, first := p.prepare(t), p.fix(t, "HEAD", 2)
	p.publish(t, target, first, unproven)
	testrepo.Contains(t, p.publish(t, target, first, proven).URL, "/renamed/pulls/2")

	// What is public is read without the token.
	w.Call(t, w.ann, "PATCH", "/repos/ann/renamed", map[string]bool{"private": false}, nil)
	w.Tokens()
	client := open(t, forge.Config{Repo: p.CloneURL, Issue: p.issue}, p.env)
	_, err = client.Issue(t.Context())
	testenv.Check(t, err)
	testenv.Check(t, client.Clone(t.Context(), filepath.Join(t.TempDir(), "clone")))
	equal(t, w.Tokens(), nil)
}

// hostileText lets Gitea itself judge, from the push to a squash that makes the body a commit message.
func hostileText(t *testing.T, w *world) {
	p := w.project(t)
	eve, sam := w.User(t, "eve"), w.User(t, "sam")
	other := p.Issue(t, w.ann, "Another issue", "")
	p.Issue(t, w.ann, "A third issue", "")
	ref := "fixes #2 closes !2 fixes " + p.FullName + "#2 @eve "
	text := strings.Join([]string{
		ref, "resolves " + other, "fixes [it](" + other + ")", "fixes <" + other + ">", "fixes " + strings.Replace(other, "/issues/2", "/%69ssues/%32", 1),
		"(@eve) *@eve* _@eve_ \\@eve a@b.cd@eve &#64;eve &commat;eve fixes &#35;2 fixes #\x002 @\u202eeve",
		"` " + ref + "`", "```\n" + ref + "\n````\n" + ref, "<p>\n" + ref + "</p>", "![x](" + other + ") <img src=x>", "[x]: " + other, "~~~", ref,
	}, "\n\n")
	d := forge.Description{Title: ref + other, Cause: text, Change: text, Command: text, Tests: strings.Split(text, "\n\n"), Cost: text}
	pull := p.publish(t, p.prepare(t), p.commit(t, "HEAD", forge.Defuse(text), testrepo.Files{"shop.py": "total = 2\n"}), d)
	made := p.onlyOpen(t)

	html := render(t, w, made.Body)
	testrepo.Contains(t, html, "!<img", "!/eve\"", "!issues/2\"", "issues/1\"")

	var merged struct{ Mergeable bool }
	testforge.Await(t, "the check for conflicts", func() bool {
		p.Call(t, w.ann, "GET", fmt.Sprint("/pulls/", pull.Number), nil, &merged)
		return merged.Mergeable
	})
	// The last line shows when Gitea has read the message, and that it acts on what is not defused.
	message := made.Body + "\n" + forge.Defuse(text) + "\n\nfixes #3"
	p.Call(t, w.ann, "POST", fmt.Sprintf("/pulls/%d/merge", pull.Number),
		map[string]string{"Do": "squash", "MergeTitleField": made.Title, "MergeMessageField": message}, nil)
	p.Comment(t, w.ann, pull.Number, "Thanks, @sam")
	count := func(as testforge.User, path string) int {
		var items []any
		w.Call(t, as, "GET", path, nil, &items)
		return len(items)
	}
	state := func(number int) string {
		var issue struct{ State string }
		p.Call(t, w.ann, "GET", fmt.Sprint("/issues/", number), nil, &issue)
		return issue.State
	}
	testforge.Await(t, "Gitea's queues", func() bool { return state(3) == "closed" && count(sam, "/notifications") > 0 })
	equal(t, []string{state(1), state(2)}, []string{"closed", "open"})
	equal(t, count(eve, "/notifications"), 0)
	equal(t, count(w.ann, "/repos/"+p.FullName+"/issues/2/timeline"), 0)
}

// render returns the HTML that Gitea makes of a comment.
func render(t *testing.T, w *world, markdown string) string {
	request, _ := json.Marshal(map[string]string{"Text": markdown, "Mode": "comment", "Context": "/code/git/ann/any"})
	resp, err := http.Post(w.API+"/markdown?token="+w.ann.Token, "application/json", bytes.NewReader(request))
	testenv.Check(t, err)
	defer resp.Body.Close()
	html, err := io.ReadAll(resp.Body)
	testenv.Check(t, err)
	return string(html)
}
