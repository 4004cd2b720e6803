package web

// This file has the first page, and those of a repository.

import (
	"fmt"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

// recent is how many jobs stand beside something else.
const recent = 8

type homePage struct {
	frame
	Repos    []state.Repo
	Jobs     jobTable
	HasModel bool
}

// Fetching reports whether the list of repositories is about to change.
func (p homePage) Fetching() bool {
	return slices.ContainsFunc(p.Repos, func(r state.Repo) bool { return r.Fetching })
}

func (h *Handler) home(w http.ResponseWriter, _ *http.Request) (err error) {
	page := homePage{frame: h.frame("Repositories", "repos"), HasModel: len(h.options.Models) > 0}
	page.Repos, err = h.jobs.DB.Repos()
	if err != nil {
		return err
	}
	page.Jobs, err = h.jobTable(0, math.MaxInt64, recent)
	if err != nil {
		return err
	}
	return h.pages.show(w, "home", page)
}

func (h *Handler) importRepo(r *http.Request) (string, error) {
	repo, err := h.jobs.Import(r.Context(), field(r, "source"))
	return repoURL(repo.ID), err
}

type repoPage struct {
	frame
	Repo  state.Repo
	Jobs  jobTable
	Issue string // to start from
}

func (h *Handler) repo(w http.ResponseWriter, r *http.Request) error {
	repo, err := h.jobs.DB.Repo(idOf(r))
	if err != nil {
		return err
	}
	page := repoPage{frame: h.frame(repo.Name, "repos"), Repo: repo, Issue: h.earlierText(r)}
	page.Jobs, err = h.jobTable(repo.ID, math.MaxInt64, recent)
	if err != nil {
		return err
	}
	return h.pages.show(w, "repo", page)
}

func (h *Handler) setTests(r *http.Request) (string, error) {
	seconds, err := amount(r, "seconds", "the time for the tests", 86_400)
	if err != nil {
		return "", err
	}
	tests := state.Tests{Command: field(r, "command"), Seconds: int(math.Ceil(seconds))}
	for line := range strings.Lines(field(r, "include")) {
		glob := strings.TrimSpace(line)
		if _, err := path.Match(glob, ""); err != nil {
			return "", fmt.Errorf("among the files to include, %s is not a valid glob", glob)
		}
		if glob != "" {
			tests.Include = append(tests.Include, glob)
		}
	}
	return repoURL(idOf(r)), h.jobs.SetTests(idOf(r), tests)
}

func (h *Handler) updateRepo(r *http.Request) (string, error) {
	return repoURL(idOf(r)), h.jobs.Update(idOf(r))
}

func (h *Handler) removeRepo(r *http.Request) (string, error) { return "/", h.jobs.Remove(idOf(r)) }

func (h *Handler) locate(r *http.Request) (string, error) {
	job, err := h.jobs.Locate(r.Context(), idOf(r), field(r, "issue"))
	return jobURL(job.ID), err
}
