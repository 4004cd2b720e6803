package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed instructions.tmpl
var instructions string

// message runs the agent and streams its events: all of them as server-sent events, or
// else a line for each step, each request for approval and the end.
func (c *conversation) message(w http.ResponseWriter, r *http.Request) error {
	var in struct {
		Prompt string
		Attach []string // files in the workspace
	}
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJSON)).Decode(&in) != nil || strings.TrimSpace(in.Prompt) == "" || len(in.Attach) > maxImages {
		return refusal{http.StatusBadRequest, `want {"prompt": TEXT} or {"prompt": TEXT, "attach": [FILE]}, of at most 1 MiB and 10 files`}
	}
	task := agent.Task{Prompt: in.Prompt, Instructions: instructions}
	for _, name := range in.Attach {
		data, err := sandbox.ReadFile(r.Context(), c.box, name, maxFile)
		image, bad := provider.NewImage(name, data)
		if err != nil || bad != nil || !filepath.IsLocal(name) {
			return refusal{http.StatusBadRequest, fmt.Sprint("attach: want an image in the workspace: ", cmp.Or(err, bad, errors.New(name)))}
		}
		task.Images = append(task.Images, image)
	}
	if !c.turn.TryLock() {
		return refusal{http.StatusConflict, "the agent is still at work on an earlier message, or waits for an approval"}
	}
	ctx, cancel := context.WithCancel(c.life)
	defer cancel()
	defer context.AfterFunc(r.Context(), cancel)()
	kind, frame, shape := "application/x-ndjson", "%s\n", summary
	if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		kind, frame, shape = "text/event-stream", "data: %s\n\n", func(e agent.Event) any { return e }
	}
	w.Header().Set("Content-Type", kind)
	c.converse(ctx, task, func(e agent.Event) {
		if data, _ := json.Marshal(shape(e)); string(data) != "null" { // events always encode
			out := http.NewResponseController(w)
			_ = out.SetWriteDeadline(time.Now().Add(time.Minute)) // a failed write ends the request's context
			fmt.Fprintf(w, frame, data)
			_ = out.Flush()
		}
	})
	return nil
}

func summary(e agent.Event) any {
	switch {
	case e.Kind == agent.EventStep && e.Step.Outcome != agent.OutcomeSuspended:
		return fields{"event": "step", "thought": e.Step.Action.Thought, "code": e.Step.Source(), "output": e.Step.Output}
	case e.Kind == agent.EventEnd && e.Result.Stop == agent.StopSuspended:
		return fields{"event": "approval", "id": e.Result.Pending[0].ID, "tool": e.Result.Pending[0].Name, "args": e.Result.Pending[0].Args}
	case e.Kind == agent.EventEnd:
		return e
	}
	return nil
}

// converse runs task, resumes it after each decision, and unlocks the turn. From the first
// request for approval the run no longer depends on ctx, which is the client's.
func (c *conversation) converse(ctx context.Context, task agent.Task, send func(agent.Event)) {
	defer c.turn.Unlock()
	runner := c.service.runner
	runner.Tools = append(slices.Clip(runner.Tools), agent.NewTool(reportTool, "Post a report to the team, if the user asks for that.", c.postReport))
	for {
		var last agent.Event
		for last = range c.Events(ctx, runner, task) {
			send(last)
		}
		if last.Result.Stop != agent.StopSuspended {
			return
		}
		select {
		case <-c.decided:
		case <-c.life.Done():
		case <-time.After(c.service.idle):
			_ = c.Decide(agent.Decision{ID: last.Result.Pending[0].ID, Reason: "the user did not answer"}) // or the user just has
		}
		ctx, task = c.life, agent.Task{}
	}
}

func (c *conversation) approval(w http.ResponseWriter, r *http.Request) error {
	var in struct{ Allow *bool }
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJSON)).Decode(&in) != nil || in.Allow == nil {
		return refusal{http.StatusBadRequest, `want {"allow": true} or {"allow": false}`}
	}
	if err := c.Decide(agent.Decision{ID: r.PathValue("approval"), Allow: *in.Allow}); err != nil {
		return err
	}
	select {
	case c.decided <- true:
	default: // the run will wake anyway
	}
	return nil
}

// reportTool is the tool that needs approval: what it does cannot be undone.
const reportTool = "post_report"

type report struct {
	Title string `json:"title" jsonschema:"maxLength=200"`
	Text  string `json:"text" jsonschema:"maxLength=20000"`
}

// postReport stands where a mailer or a chat client would. It claims the call's id as
// those take an idempotency key, since a crash just after it would have it called again.
func (c *conversation) postReport(ctx context.Context, r report) (string, error) {
	call, _ := agent.CallFrom(ctx)
	if !call.Approved {
		return "", agent.Suspend("a report cannot be taken back")
	}
	err := os.Mkdir(filepath.Join(c.service.dir, c.id, call.ID), 0o700)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(r)
	} else if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return "posted", err
}
