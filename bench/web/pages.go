package web

// This file renders the templates in the folder pages, and serves the files in static.

import (
	"embed"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench/web/internal/markup"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
)

//go:embed pages static
var assets embed.FS

type pages struct{ templates *template.Template }

func newPages() *pages {
	addresses := map[string]string{}
	names, _ := fs.Glob(assets, "static/*")
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		addresses[name] = "/" + name + "?v=" + digest(string(content))[:8] // so that it can be cached for good
	}
	return &pages{template.Must(template.New("").Funcs(template.FuncMap{
		"static": func(name string) string { return addresses["static/"+name] },
		"code":   codeURL, "repoURL": repoURL, "jobURL": jobURL,
		"prose": markup.Prose, "highlight": markup.Code, "lines": markup.Lines, "quote": shell.Quote, "base": path.Base,
		"cost": cost, "dollars": show.Dollars, "steps": steps, "label": label, "count": clip.Count,
		"when": func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
	}).ParseFS(assets, "pages/*.html"))}
}

// render returns a page or a part of one. No text in it, from wherever, can hide or reorder
// its neighbours, or end a server-sent event with a carriage return.
func (p *pages) render(name string, data any) (string, error) {
	var b strings.Builder
	err := p.templates.ExecuteTemplate(&b, name, data)
	return show.Plain(b.String()), err
}

// write sends a page, or nothing if it cannot be rendered.
func (p *pages) write(w http.ResponseWriter, status int, name string, data any) error {
	page, err := p.render(name, data)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page) // the browser may have left
	return nil
}

func (p *pages) show(w http.ResponseWriter, name string, data any) error {
	return p.write(w, http.StatusOK, name, data)
}

func (p *pages) serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	http.FileServerFS(assets).ServeHTTP(w, r)
}

// A frame is what surrounds every page.
type frame struct {
	Title string
	// Section is the entry of the main menu to which the page belongs, and Tab that of its own menu.
	Section, Tab string
	Today        state.Spending
	Cap          float64
}

func (h *Handler) frame(title, section string) frame {
	today, _ := h.jobs.DB.Today() // a broken database shows in the page itself
	return frame{Title: title, Section: section, Today: today, Cap: h.options.DailyCap}
}

// cost is empty until a model has been called.
func cost(u provider.Usage) string {
	if u.Input+u.Output == 0 && u.Dollars == nil {
		return ""
	}
	return show.Cost(u)
}

// steps counts a job's steps, which for a project are versions. It is empty if there is none.
func steps(job state.Job) string {
	switch {
	case job.Steps == 0:
		return ""
	case job.IsProject():
		return clip.Count(job.Steps, "version")
	}
	return clip.Count(job.Steps, "step")
}

// label words a status of a job.
func label(job state.Job) string {
	if job.Status == state.Accepted && job.IsProject() {
		return "Tests pass"
	}
	return map[state.Status]string{
		state.Located: "Suspects", state.Queued: "Queued", state.Running: "Running", state.Accepted: "Accepted",
		state.Declined: "No change", state.Question: "Question", state.TestsChanged: "Tests changed", state.TestsFail: "Tests fail",
		state.Stopped: "Unfinished", state.Failed: "Error", state.Canceled: "Stopped", state.Capped: "Daily cap", state.Interrupted: "Interrupted",
	}[job.Status]
}
