package web

// This file shows what a round has made, and hands it over.

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/agentsmith/agentsmith/bench/web/internal/markup"
	"github.com/agentsmith/agentsmith/bench/web/internal/source"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

type reviewPage struct {
	jobHead
	Shown state.Round
	Diff  []markup.File
	// Unreadable says why there is no Diff of a patch.
	Unreadable error
	// Clone is the folder in which branches are made, if it is the workspace's own.
	Clone string
}

// ShownJob returns the job as it stood at the end of the round that is shown.
func (p reviewPage) ShownJob() state.Job {
	p.Job.Status = p.Shown.Status
	return p.Job
}

// Numbers returns those of all rounds.
func (p reviewPage) Numbers() (all []int) {
	for i := range p.Job.Rounds {
		all = append(all, i+1)
	}
	return all
}

// shownRound returns the round that an address names. By default that is the latest with a result.
func (h *Handler) shownRound(r *http.Request) (jobHead, state.Round, error) {
	head, err := h.jobHead(r, "review")
	if err != nil {
		return head, state.Round{}, err
	}
	round, err := head.RoundAt(cmp.Or(number(r.FormValue("round")), head.Job.Worked, head.Job.Rounds))
	return head, round, err
}

func (h *Handler) review(w http.ResponseWriter, r *http.Request) error {
	head, round, err := h.shownRound(r)
	if err != nil {
		return err
	}
	page := reviewPage{jobHead: head, Shown: round}
	page.Title = "Review · " + page.Title
	page.Diff, page.Unreadable = markup.Diff(round.Patch)
	if head.Repo != nil && head.Repo.Cloned {
		page.Clone = h.jobs.Dir(*head.Repo)
	}
	return h.pages.show(w, "review", page)
}

func (h *Handler) download(w http.ResponseWriter, r *http.Request) error {
	head, round, err := h.shownRound(r)
	if err != nil || !round.HasWork() {
		return cmp.Or(err, state.ErrNotFound)
	}
	content, kind, extension := []byte(round.Patch), "text/x-diff; charset=utf-8", "patch"
	if head.Job.IsProject() {
		kind, extension = "application/zip", "zip"
		content, err = source.Zip(round.Project)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="job-%d-round-%d.%s"`, head.Job.ID, round.Number, extension))
	_, _ = w.Write(content) // the browser may have left
	return nil
}

func reviewURL(job int64, round int) string { return fmt.Sprint(jobURL(job), "/review?round=", round) }

func (h *Handler) branch(r *http.Request) (string, error) {
	round := number(field(r, "round"))
	return reviewURL(idOf(r), round), h.jobs.Branch(idOf(r), round, field(r, "name"))
}

func (h *Handler) propose(r *http.Request) (string, error) {
	round := number(field(r, "round"))
	return reviewURL(idOf(r), round), h.jobs.Propose(idOf(r), round)
}
