package web

// This file shows a job's events: in its page, and one by one.

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/web/internal/jobs"
	"github.com/agentsmith/agentsmith/bench/web/internal/markup"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/internal/terminal"
)

// brief is how many bytes of one text a job's page has. The event's own page has all, so
// that a job of hundreds of steps stays light.
const brief = 3000

// An eventView is an event as a template needs it.
type eventView struct {
	state.Event
	Job   state.Job
	Whole bool
}

func eventViews(snap jobs.Snapshot, first, last int) (views []eventView, err error) {
	events, err := snap.Events(first, last)
	for _, e := range events {
		views = append(views, eventView{Event: e, Job: snap.Job})
	}
	return views, err
}

func (e eventView) URL() string { return fmt.Sprint(jobURL(e.Job.ID), "/events/", e.Number) }

// Brief returns as much of a text as the page has.
func (e eventView) Brief(text string) string {
	if e.Whole {
		return text
	}
	return clip.Middle(text, brief)
}

// Printed is Brief for what a program has written for a terminal.
func (e eventView) Printed(text string) string {
	return e.Brief(strings.Trim(terminal.Render(text), "\n"))
}

func (e eventView) Thought() template.HTML {
	thought := e.Step.Action.Thought
	if e.Step.Outcome == agent.OutcomeUnusable { // it had no action, so nothing else shows the reply
		thought = e.Step.Reply.Message.Text
	}
	return markup.Prose(e.Brief(unlabelled(thought)))
}

// unlabelled returns a thought without the label that the prompt asks for.
func unlabelled(thought string) string {
	return strings.TrimPrefix(strings.TrimSpace(thought), "Thought:")
}

// Notes are those of the step. For a project they repeat its files and its tests.
func (e eventView) Notes() []string {
	if e.Test != nil && !e.Whole {
		return e.Step.Reply.Warnings
	}
	return slices.Concat(e.Step.Notes, e.Step.Reply.Warnings)
}

func (e eventView) Spent() string {
	reply := e.Step.Reply
	if !reply.Usage.Local() { // the source of the prices need not stand at every step
		reply.Usage.PricedBy = ""
	}
	return show.Spent(reply.Usage, reply.Latency+reply.Waited+e.Step.Duration)
}

// Outcome words a step that did more than run.
func (e eventView) Outcome() string {
	if e.Kind == state.KindCut {
		return "cut short"
	}
	return map[agent.Outcome]string{
		agent.OutcomeFailed: "failed", agent.OutcomeUnusable: "no action", agent.OutcomeRefused: "sent back", agent.OutcomeAnswered: "answered",
	}[e.Step.Outcome]
}

// Ended returns the job as it stood when this event ended a round.
func (e eventView) Ended() state.Job {
	e.Job.Status = e.Status
	return e.Job
}

type imageView struct {
	URL, Name     string
	Width, Height int
}

func (e eventView) Images() (views []imageView) {
	for i, image := range e.Step.Images {
		width, height := picture.Size(image.Data)
		views = append(views, imageView{fmt.Sprint(e.URL(), "/images/", i), cmp.Or(image.Name, "image"), width, height})
	}
	return views
}

// eventOf returns the event that an address names.
func (h *Handler) eventOf(r *http.Request) (jobHead, eventView, error) {
	head, err := h.jobHead(r, "")
	if err != nil {
		return head, eventView{}, err
	}
	n := number(r.PathValue("event"))
	views, err := eventViews(head.Snapshot, n, n)
	if len(views) == 0 {
		return head, eventView{}, cmp.Or(err, state.ErrNotFound)
	}
	return head, views[0], nil
}

type eventPage struct {
	jobHead
	Event eventView
}

func (h *Handler) event(w http.ResponseWriter, r *http.Request) error {
	head, event, err := h.eventOf(r)
	if err != nil {
		return err
	}
	event.Whole = true
	return h.pages.show(w, "one-event", eventPage{head, event})
}

func (h *Handler) image(w http.ResponseWriter, r *http.Request) error {
	_, event, err := h.eventOf(r)
	n := number(r.PathValue("n"))
	if err != nil || event.Step == nil || n < 0 || n >= len(event.Step.Images) {
		return cmp.Or(err, state.ErrNotFound)
	}
	image := event.Step.Images[n]
	if err := picture.Check(image.Data); err != nil { // so it is no SVG or HTML, which could hold a script
		return err
	}
	w.Header().Set("Content-Type", image.Type())
	_, _ = w.Write(image.Data) // the browser may have left
	return nil
}
