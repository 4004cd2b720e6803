package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/agent"
)

// reportTool is the tool that needs approval: what it does cannot be undone.
const reportTool = "post_report"

// postReport stands where a mailer or a chat client would.
func postReport(out io.Writer) agent.Tool {
	type report struct {
		Title string `json:"title" jsonschema:"maxLength=200"`
		Text  string `json:"text" jsonschema:"maxLength=20000"`
	}
	var mu sync.Mutex
	return agent.NewTool(reportTool, "Post a report to the team, if the user asks for that.", func(_ context.Context, r report) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		return "posted", json.NewEncoder(out).Encode(r)
	})
}

// approve asks the client about a call, and returns an error unless it agrees.
// The model reads the error. The wait does not count toward the step's timeout.
func (c *conversation) approve(ctx context.Context, call agent.ToolCall, send func(fields), patience time.Duration) error {
	id, verdict := rand.Text(), make(chan bool, 1)
	c.approvals.Store(id, verdict)
	defer c.approvals.Delete(id)
	send(fields{"event": "approval", "id": id, "tool": call.Name, "args": call.Args})
	select {
	case allowed := <-verdict:
		if !allowed {
			return errors.New("the user declined")
		}
		return nil
	case <-time.After(patience):
		return errors.New("the user did not answer")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func decide(w http.ResponseWriter, r *http.Request, c *conversation) {
	var in struct{ Allow *bool }
	if decode(w, r, &in) != nil || in.Allow == nil {
		fail(w, http.StatusBadRequest, `want {"allow": true} or {"allow": false}`)
	} else if verdict, ok := c.approvals.LoadAndDelete(r.PathValue("approval")); !ok {
		fail(w, http.StatusNotFound, "no such approval is waiting")
	} else {
		verdict.(chan bool) <- *in.Allow
		w.WriteHeader(http.StatusNoContent)
	}
}
