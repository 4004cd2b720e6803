package load

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
)

// A site is a workspace, as its pages use it.
type site struct {
	testing.TB
	*web.Handler
}

// send makes a request, whose fields are names and values in turn.
func (s site) send(method, path string, status int, fields ...string) *httptest.ResponseRecorder {
	form := url.Values{}
	for field := range slices.Chunk(fields, 2) {
		form.Set(field[0], field[1])
	}
	r := httptest.NewRequestWithContext(s.Context(), method, "http://localhost"+path, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Authorization", "Bearer "+s.Token())
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	if w.Code != status {
		s.Fatalf("%s %s: %d\n%s", method, path, w.Code, w.Body)
	}
	return w
}

// get fetches a page, which must hold want.
func (s site) get(path, want string) {
	if page := s.send(http.MethodGet, path, http.StatusOK).Body.String(); !strings.Contains(page, want) {
		s.Fatalf("%s lacks %q:\n%s", path, want, page)
	}
}

// post sends a form, and returns the address that follows.
func (s site) post(path string, fields ...string) string {
	return s.send(http.MethodPost, path, http.StatusSeeOther, fields...).Header().Get("Location")
}

// BenchmarkJobs fills a workspace with 100 jobs, and one with 1,000. All of them pass through
// the queue. Only one in twenty is repaired, since that takes over half a second of processor time.
func BenchmarkJobs(b *testing.B) {
	const workers = 2
	opener := testbox.Rlimit(b).Opener
	grow(b, 100, func(t *trial) {
		asked := make(chan struct{}, workers)
		model := func(name string) (provider.Provider, error) {
			if name == "repairs" {
				return &walker{steps: 2, first: mend}, nil
			}
			return provider.Func(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
				asked <- struct{}{}
				<-ctx.Done()
				return provider.Reply{}, ctx.Err()
			}), nil
		}
		options := web.Options{Data: t.TempDir(), Opener: opener, Workers: workers, Queue: t.size, Provider: model}
		s := site{t, must(web.Open(options))}
		defer func() { testenv.Check(t, s.Close()) }()
		repo := s.post("/repos", "source", project(t, 3))
		jobs := make([]string, t.size)
		t.phase("submit", func() {
			for i := range jobs {
				jobs[i] = s.post(repo+"/issues", "issue", issue)
			}
		})
		// await returns once each of the jobs has ended with a status.
		await := func(status string, jobs []string) {
			for _, job := range jobs {
				s.get(job+"/stream", "event: done\ndata: "+status)
			}
		}
		busy, waiting := jobs[:workers], jobs[workers:]
		for _, job := range busy {
			s.post(job+"/rounds", "model", "waits")
			select {
			case <-asked:
			case <-time.After(5 * time.Minute):
				t.Fatal("the model was not called")
			}
		}
		t.phase("queue", func() {
			for _, job := range waiting {
				s.post(job+"/rounds", "model", "waits")
			}
			for _, job := range waiting {
				s.post(job + "/stop")
			}
			await("Stopped", waiting)
		})
		for _, job := range busy {
			s.post(job + "/stop")
		}
		await("Stopped", busy)
		repaired := jobs[t.size-max(t.size/20, 1):]
		t.phase("run", func() {
			for _, job := range repaired {
				s.post(job+"/rounds", "model", "repairs")
			}
			await("Accepted", repaired)
		})
		t.fixed("list", func() { s.get("/jobs", jobs[t.size-1]) })
		t.fixed("job", func() { s.get(repaired[0], "edit_file") })
		t.fixed("spending", func() { s.get("/", "$0.") })
		t.fixed("reopen", func() {
			testenv.Check(t, s.Close())
			s.Handler = must(web.Open(options))
		})
	})
}

// BenchmarkStepsOfJob follows one long repair in the workspace, as an open page does. It takes 50
// steps and 500, since each of them has git collect the patch.
func BenchmarkStepsOfJob(b *testing.B) {
	opener := testbox.Rlimit(b).Opener
	grow(b, 50, func(t *trial) {
		model := &walker{steps: t.size, first: mend}
		s := site{t, must(web.Open(web.Options{
			Data: t.TempDir(), Opener: opener, Provider: func(string) (provider.Provider, error) { return model, nil },
			Runner: agent.Runner{Limits: agent.Limits{Steps: t.size, ContextTokens: smallContext, InputTokens: t.size * smallContext * 2}},
		}))}
		defer func() { testenv.Check(t, s.Close()) }()
		job := s.post(s.post("/repos", "source", project(t, 3))+"/issues", "issue", issue)
		t.weighed("run", func() int {
			s.post(job+"/rounds", "model", "m")
			s.get(job+"/stream?tab=activity", "event: done\ndata: Accepted")
			return model.sent
		})
		t.phase("page", func() { s.get(job, fmt.Sprint(t.size, " steps")) })
	})
}
