package web

// This file has a job's first page, and the forms that start and stop its rounds.

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/bench/web/internal/jobs"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

// A jobHead is what all pages of a job share.
type jobHead struct {
	frame
	jobs.Snapshot
	// Repo is nil for a project, and for a repository that has been removed.
	Repo *state.Repo
	Form roundForm
}

// Open reports whether the job may still change by itself.
func (j jobHead) Open() bool { return j.Changed != nil }

func (h *Handler) jobHead(r *http.Request, tab string) (head jobHead, err error) {
	head.Snapshot, err = h.jobs.Watch(idOf(r))
	if err != nil {
		return head, err
	}
	head.frame = h.frame(head.Job.Title, "jobs")
	head.Tab = tab
	if !head.Open() { // a stream asks for the head many times a second, and shows no form until the end
		head.Form = h.roundForm(head.Job, head.Round)
	}
	if repo, err := h.jobs.DB.Repo(head.Job.Repo); err == nil {
		head.Repo = &repo
	}
	return head, nil
}

// A roundForm asks for a job's next round.
type roundForm struct {
	Job      state.Job
	Request  state.Request // to start from
	Models   []string
	Defaults agent.Limits
	// Capped says why no model would be called, if that is so.
	Capped string
	// Retest reports that the patch is done but for a branch, which a further round may allow.
	Retest bool
}

// Number returns that of the round which is asked for.
func (f roundForm) Number() int { return f.Job.Rounds + 1 }

// NeedsFeedback reports whether the model holds its work to be done, so that only feedback would move it.
func (f roundForm) NeedsFeedback() bool {
	return f.Job.Status.Finished() && !f.Retest || f.Job.Status == state.Declined || f.Job.Status == state.Question
}

func (h *Handler) roundForm(job state.Job, last state.Round) roundForm {
	form := roundForm{
		Job: job, Request: last.Request, Models: h.options.Models, Defaults: h.jobs.Defaults(job.IsProject()), Retest: last.Review.NoBase != "",
	}
	// Feedback that the model never got is offered again. A project's is kept until it is
	// met, since each of its rounds is a new conversation.
	if last.Steps > 0 && (!job.IsProject() || last.Status == state.Accepted) {
		form.Request.Feedback = ""
	}
	if form.Request.Model == "" && len(form.Models) > 0 {
		form.Request.Model = form.Models[0]
	}
	if err := h.jobs.CheckCap(); err != nil {
		form.Capped = jobs.Explain(err)
	}
	return form
}

type activityPage struct {
	jobHead
	Task   state.Task
	Events []eventView
}

// OtherFiles returns the suspect files in which none of the suspect definitions lies.
func (p activityPage) OtherFiles() (files []locate.File) {
	for _, f := range p.Task.Files {
		if !slices.ContainsFunc(p.Task.Suspects, func(s state.Suspect) bool { return s.Path == f.Path }) {
			files = append(files, f)
		}
	}
	return files
}

func (h *Handler) activity(w http.ResponseWriter, r *http.Request) (err error) {
	var page activityPage
	page.jobHead, err = h.jobHead(r, "activity")
	if err != nil {
		return err
	}
	page.Task, err = h.jobs.DB.Task(page.Job.ID)
	if err != nil {
		return err
	}
	page.Events, err = eventViews(page.Snapshot, 1, page.Job.Events)
	if err != nil {
		return err
	}
	return h.pages.show(w, "activity", page)
}

// earlierText returns the issue or the specification of the job that a new one starts from, if any.
func (h *Handler) earlierText(r *http.Request) string {
	task, _ := h.jobs.DB.Task(int64(number(r.FormValue("from")))) // the field is then empty
	return cmp.Or(task.URL, task.Text)
}

type newProjectPage struct {
	frame
	Form roundForm
	Spec string // to start from
}

func (h *Handler) newProject(w http.ResponseWriter, r *http.Request) error {
	return h.pages.show(w, "new-project", newProjectPage{h.frame("New project", "project"), h.roundForm(state.Job{}, state.Round{}), h.earlierText(r)})
}

func requestOf(r *http.Request) (state.Request, error) {
	dollars, err1 := amount(r, "dollars", "the budget", 100_000)
	steps, err2 := amount(r, "steps", "the limit on steps", 10_000)
	minutes, err3 := amount(r, "minutes", "the limit on minutes", 10_000)
	request := state.Request{Model: field(r, "model"), Feedback: field(r, "feedback"), Dollars: dollars, Steps: int(math.Ceil(steps)), Minutes: minutes}
	return request, errors.Join(err1, err2, err3)
}

func (h *Handler) generate(r *http.Request) (string, error) {
	request, err := requestOf(r)
	if err != nil {
		return "", err
	}
	job, err := h.jobs.Generate(field(r, "spec"), request)
	return jobURL(job.ID), err
}

func (h *Handler) start(r *http.Request) (string, error) {
	request, err := requestOf(r)
	if err != nil {
		return "", err
	}
	return jobURL(idOf(r)) + "#end", h.jobs.Start(idOf(r), number(field(r, "round")), request)
}

func (h *Handler) stop(r *http.Request) (string, error) {
	h.jobs.Stop(idOf(r))
	return jobURL(idOf(r)) + "#end", nil
}

func (h *Handler) deleteJob(r *http.Request) (string, error) { return "/jobs", h.jobs.Delete(idOf(r)) }
