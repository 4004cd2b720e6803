package web

// This file shows a job while it is at work.

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench/web/internal/markup"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// Action returns the step in progress once its reply is whole, or nil.
func (j jobHead) Action() *eventView {
	if j.Round.Unfinished == nil || j.Job.IsProject() {
		return nil
	}
	return &eventView{Event: state.Event{Step: j.Round.Unfinished}, Job: j.Job}
}

// Caused returns the events that the step in progress has caused.
func (j jobHead) Caused() (views []eventView) {
	for _, e := range j.Live.Events {
		views = append(views, eventView{Event: e, Job: j.Job})
	}
	return views
}

// Draft returns the reply so far. Of a long one it has the end, where the writing is.
func (j jobHead) Draft() template.HTML {
	reply := j.Live.Reply
	if !j.Job.IsProject() && len(reply) <= 2*brief {
		return markup.Prose(unlabelled(reply))
	}
	if j.Job.IsProject() { // it is JSON, and each file would be one line
		reply = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\"`, `"`).Replace(reply)
	}
	return markup.Verbatim(j.Tail(reply))
}

// Tail returns the end of a text that is still being written.
func (jobHead) Tail(text string) string {
	if len(text) > brief {
		text = "…" + strings.ToValidUTF8(text[len(text)-brief:], "")
	}
	return terminal.Render(text)
}

// parts names the templates that a stream keeps up to date. Each fills the element with that id.
var parts = []string{"today", "tabs", "meter", "state", "live", "end"}

// stream sends, as server-sent events of HTML, what the job's page lacks after an event, and then
// each change until the job is at rest. A slow reader misses drafts, and never holds the job up.
func (h *Handler) stream(w http.ResponseWriter, r *http.Request) error {
	head, err := h.jobHead(r, r.FormValue("tab"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	f := feed{pages: h.pages, w: w, seen: number(r.FormValue("after")), sent: map[string]string{}}
	// Once it has begun there is nobody to tell of an error, and the page connects again.
	for f.send(head) == nil && head.Open() {
		select {
		case <-head.Changed:
		case <-time.After(30 * time.Second): // or a proxy would take it for dead
		case <-r.Context().Done():
			return nil
		case <-h.jobs.Done():
			return nil
		}
		wait.For(r.Context(), 80*time.Millisecond) // a reply comes in many small pieces
		head, err = h.jobHead(r, head.Tab)
		if err != nil {
			break
		}
	}
	return nil
}

// A feed is what one page has been sent.
type feed struct {
	pages *pages
	w     http.ResponseWriter
	seen  int               // the last event
	sent  map[string]string // the parts
}

func (f *feed) send(head jobHead) error {
	var out strings.Builder
	message := func(kind, html string) {
		fmt.Fprintf(&out, "event: %s\ndata: %s\n\n", kind, strings.ReplaceAll(html, "\n", "\ndata: "))
	}
	if head.Tab == "activity" && f.seen < head.Job.Events {
		views, err := eventViews(head.Snapshot, f.seen+1, head.Job.Events)
		if err != nil {
			return err
		}
		html, err := f.pages.render("events", views)
		if err != nil {
			return err
		}
		f.seen = head.Job.Events
		fmt.Fprintf(&out, "id: %d\n", f.seen)
		message("events", html)
	}
	for _, name := range parts {
		html, err := f.pages.render(name, head)
		if err != nil {
			return err
		}
		if old, ok := f.sent[name]; !ok || html != old {
			f.sent[name] = html
			message("part", name+"\n"+html)
		}
	}
	if !head.Open() {
		message("done", label(head.Job))
	}
	if _, err := io.WriteString(f.w, cmp.Or(out.String(), ":\n\n")); err != nil {
		return err
	}
	return http.NewResponseController(f.w).Flush()
}
