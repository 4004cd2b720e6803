// Package web is the workspace: a web page in which a developer imports a repository, finds
// the suspects of an issue, watches a model repair it and reviews the patch. It also writes
// projects from specifications, and shows the report of experiments.
//
//	handler, err := web.Open(web.Options{Data: dir, Opener: sandbox.OpenerFunc(rlimit.Open), Models: []string{"ollama:qwen2.5-coder"}})
//	defer handler.Close()
//	fmt.Println("http://127.0.0.1:8390/?token=" + handler.Token())
//	http.ListenAndServe("127.0.0.1:8390", handler)
//
// Jobs run in the background, whether or not a page is open, and are kept in SQLite. The page
// loads nothing from elsewhere, and must be served at the root of its host.
//
// # Who may use it
//
// Whoever has the token can read every repository that this process can, and spend its keys.
// So there is one user, and every request needs the token or the cookie that it earns. Requests
// under a foreign host name, or from another site's page, are refused even then.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/web/internal/jobs"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/models"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Options describe a workspace. Only Data is required.
type Options struct {
	// Data is the folder for its database and its clones. One process uses it at a time.
	Data string

	// Opener and Config give the sandboxes. Without an Opener the workspace can only rank
	// an issue's suspects. For projects, the sandbox's Python needs pytest.
	Opener sandbox.Opener
	Config sandbox.Config
	// PlainImage reports that Config.Image was not made for the repositories; see repo.CopyOptions.
	PlainImage bool

	// Models are the names that the page offers, the first by default. A user may type another.
	// Without any, the page says how to add a key.
	Models []string
	// Provider returns the model of a name. Its error is shown. The default is [models.FromEnv].
	Provider func(name string) (provider.Provider, error)
	// Runner gives the rounds their sampling, their hooks and the limits that a user leaves
	// empty. Its prompt and its tools are for repairs. Its provider and executor are not used.
	Runner agent.Runner
	// DailyCap is the most dollars for one day. Each running job can pass it by one request.
	// Zero means 20, and lets a model of unknown cost work uncounted. With any value that is
	// set, including 20, such a model is stopped after its first request.
	DailyCap float64
	// Workers is how many jobs run at once, and Queue how many may wait. They default to 2 and 32.
	Workers, Queue int

	// Results are the experiments for the report. They are ranged over for each view of it.
	Results iter.Seq2[bench.Result, error]
	// Hosts are the names by which the page is reached, besides localhost and the address that is served on.
	Hosts []string
	// Getenv gives the forges' tokens; see forge.Config.
	Getenv func(name string) string
}

const defaultCap = 20

// A Handler serves a workspace.
type Handler struct {
	options Options
	jobs    *jobs.Service
	guard   *guard
	pages   *pages
	routes  *http.ServeMux
}

// Open opens the workspace in o.Data, or makes one. Jobs that were at work when an earlier
// process ended become interrupted, and can be continued.
func Open(o Options) (*Handler, error) {
	if o.Data == "" || !(o.DailyCap >= 0) || o.Workers < 0 || o.Queue < 0 { // NaN too
		return nil, errors.New("web: Data is needed, and DailyCap, Workers and Queue cannot be negative")
	}
	config := jobs.Config{
		Data: o.Data, Opener: o.Opener, Sandbox: o.Config, PlainImage: o.PlainImage, Provider: o.Provider, Runner: o.Runner, Getenv: o.Getenv,
		DailyCap: cmp.Or(o.DailyCap, defaultCap), WaiveUnpriced: o.DailyCap == 0, Workers: cmp.Or(o.Workers, 2), Queue: cmp.Or(o.Queue, 32),
	}
	if o.Provider == nil {
		config.Provider = models.FromEnv
	}
	if o.Opener == nil {
		config.Opener = sandbox.OpenerFunc(func(context.Context, sandbox.Config) (sandbox.Sandbox, error) {
			return nil, errors.New("this workspace has no sandbox, so it can only find suspects")
		})
	}
	service, err := jobs.Open(config)
	if err != nil {
		return nil, fmt.Errorf("web: %w", err)
	}
	o.DailyCap = config.DailyCap
	h := &Handler{options: o, jobs: service, guard: newGuard(service.DB, o), pages: newPages()}
	h.routes = h.route()
	return h, nil
}

// Token returns the secret that admits a request, as ?token= in its URL or as a bearer token.
// It is random, and new at each [Open]. A browser that has come with it gets a cookie, which
// lasts for 30 days and across restarts.
func (h *Handler) Token() string { return h.guard.token }

// Close interrupts the jobs and the pages that follow them, and returns once the work so far is stored.
func (h *Handler) Close() error { return h.jobs.Close() }

// policy lets a page run and load only the workspace's own files.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		"Referrer-Policy": "same-origin", // under no-referrer a form's Origin would be null
	} {
		w.Header().Set(name, value)
	}
	if h.guard.admit(w, r) {
		h.routes.ServeHTTP(w, r)
	}
}

func (h *Handler) route() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/", h.pages.serveStatic)
	for pattern, show := range map[string]view{
		"/{$}":                                 h.home,
		"/repos/{id}":                          h.repo,
		"/repos/{id}/code/{path...}":           h.inRepo(h.browse),
		"/repos/{id}/search":                   h.inRepo(h.search),
		"/projects/new":                        h.newProject,
		"/jobs":                                h.jobList,
		"/jobs/{id}":                           h.activity,
		"/jobs/{id}/stream":                    h.stream,
		"/jobs/{id}/events/{event}":            h.event,
		"/jobs/{id}/events/{event}/images/{n}": h.image,
		"/jobs/{id}/review":                    h.review,
		"/jobs/{id}/download":                  h.download,
		"/jobs/{id}/code/{path...}":            h.inProject(h.browse),
		"/jobs/{id}/search":                    h.inProject(h.search),
		"/experiments":                         h.experiments,
		"/":                                    notFound,
	} {
		mux.Handle("GET "+pattern, h.serveView(show))
	}
	for pattern, do := range map[string]action{
		"/repos":             h.importRepo,
		"/repos/{id}/tests":  h.setTests,
		"/repos/{id}/update": h.updateRepo,
		"/repos/{id}/remove": h.removeRepo,
		"/repos/{id}/issues": h.locate,
		"/projects":          h.generate,
		"/jobs/{id}/rounds":  h.start,
		"/jobs/{id}/stop":    h.stop,
		"/jobs/{id}/branch":  h.branch,
		"/jobs/{id}/pull":    h.propose,
		"/jobs/{id}/delete":  h.deleteJob,
	} {
		mux.Handle("POST "+pattern, h.serveAction(do))
	}
	return mux
}
