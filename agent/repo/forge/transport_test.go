package forge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testforge"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func (p project) read(t *testing.T) (forge.Issue, error) {
	return open(t, forge.Config{Issue: p.issue}, p.env).Issue(t.Context())
}

func TestPagesAndBounds(t *testing.T) {
	t.Parallel()
	w, _ := onGitHub(t, "")
	p := w.project(t)
	for i := range 205 {
		p.Comment(t, w.bob, 1, fmt.Sprint("Remark ", i))
	}
	issue, err := p.read(t)
	testenv.Check(t, err)
	equal(t, strings.Count(issue.Text, "Comment by bob:"), 205)
	testrepo.Contains(t, issue.Text, "Remark 99\n\n---\nComment by bob:\n\nRemark 100\n", "Remark 204\n")

	pages := 0
	w.Intercept(t, func(rw http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/comments") || pages == 100 {
			return false
		}
		pages++
		rw.Header().Set("Link", fmt.Sprintf(`<%s/?page=%d>; rel="next"`, w.API, pages+1))
		fmt.Fprintf(rw, `[{"body": %q}]`, strings.Repeat("x", 600_000))
		return true
	})
	_, err = p.read(t)
	wantError(t, err, "over 1 MiB")
	equal(t, pages, 2)

	for answer, want := range map[string]string{
		strings.Repeat(" ", 17<<20): "too large", "<html>": "not that of GitHub", "{}": "not an issue", "null": "not an issue",
	} {
		w.Intercept(t, func(rw http.ResponseWriter, _ *http.Request) bool {
			_, _ = io.WriteString(rw, answer)
			return true
		})
		_, err = p.read(t)
		wantError(t, err, want)
	}
}

func TestRateLimits(t *testing.T) {
	t.Parallel()
	w, hub := onGitHub(t, "")
	p := w.project(t)
	for _, limit := range []testforge.RateLimit{testforge.Primary, testforge.Secondary} {
		var notes string
		client := open(t, forge.Config{Issue: p.issue, Notify: func(note string) { notes += note }}, p.env)
		limited := false
		w.Intercept(t, func(http.ResponseWriter, *http.Request) bool {
			if !limited {
				hub.Limit(limit, 500*time.Millisecond)
			}
			limited = true
			return false
		})
		_, err := client.Issue(t.Context())
		testenv.Check(t, err)
		testrepo.Contains(t, notes, "Waiting ", "for the rate limit")
	}

	hub.Limit(testforge.Primary, time.Hour)
	p.env = w.env("")
	_, err := p.read(t)
	wantError(t, err, "rate limit", "try again in", "set GITHUB_TOKEN")

	// A secondary limit may name no time, and then asks for a minute. A wait can be interrupted.
	w.Intercept(t, func(rw http.ResponseWriter, _ *http.Request) bool {
		http.Error(rw, `{"message": "You have exceeded a secondary rate limit."}`, http.StatusForbidden)
		return true
	})
	ctx, cancel := context.WithCancel(t.Context())
	_, err = open(t, forge.Config{Issue: p.issue, Notify: func(note string) {
		testrepo.Contains(t, note, "Waiting 1m0s")
		cancel()
	}}, p.env).Issue(ctx)
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestTokensStayOnTheirForge(t *testing.T) {
	t.Parallel()
	w, _ := onGitHub(t, "")
	other, _ := onGitHub(t, "")
	p, decoy := w.newProject(t, w.PrivateRepo), other.project(t)
	p.env["GITEA_TOKEN"] = "for-gitea"
	clone := func(url string) error {
		return open(t, forge.Config{Repo: url, Issue: p.issue}, p.env).Clone(t.Context(), t.TempDir())
	}
	redirect := func(part string) {
		w.Intercept(t, func(rw http.ResponseWriter, r *http.Request) bool {
			matches := strings.Contains(r.URL.Path, part) && testforge.Token(r) != ""
			if matches {
				http.Redirect(rw, r, other.URL+r.URL.RequestURI(), http.StatusFound)
			}
			return matches
		})
	}
	redirect("/issues/")
	_, err := p.read(t)
	wantError(t, err, "redirects to "+other.URL)
	redirect(".git/")
	wantError(t, clone(""), "302")

	w.Intercept(t, func(rw http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/repos/" + p.FullName:
			fmt.Fprintf(rw, `{"full_name": %q, "clone_url": %q}`, p.FullName, decoy.CloneURL)
		case "/repos/" + p.FullName + "/issues/1":
			http.Error(rw, fmt.Sprintf(`{"message": "No \u001b[2J%s"}`, testforge.Token(r)), http.StatusForbidden)
		default:
			return false
		}
		return true
	})
	testenv.Check(t, clone(""))
	_, err = p.read(t)
	wantError(t, err, "GITHUB_TOKEN lacks a permission", "!"+w.ann.Token, "!\x1b")

	// The user's own repository is on this server, but it is no Gitea.
	wantError(t, clone(other.URL+"/ann/missing.git"), "does not answer as a Gitea")
	equal(t, other.Tokens(), nil)
	equal(t, w.Tokens(), []string{w.ann.Token})
}
