package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
)

//go:embed instructions.tmpl
var instructions string

// message runs the agent, and streams a line for each step, each request for
// approval and the end. A client that hangs up stops the run.
func (a *api) message(w http.ResponseWriter, r *http.Request, c *conversation) {
	var in struct{ Prompt string }
	if decode(w, r, &in) != nil || strings.TrimSpace(in.Prompt) == "" {
		fail(w, http.StatusBadRequest, `want {"prompt": TEXT}, of at most 1 MiB`)
		return
	}
	if !c.turn.TryLock() {
		fail(w, http.StatusConflict, "the agent is still at work on an earlier message")
		return
	}
	defer c.turn.Unlock()
	ctx, cancel := context.WithCancel(c.life) // so that it has ended before the sandbox closes
	defer cancel()
	defer context.AfterFunc(r.Context(), cancel)()

	w.Header().Set("Content-Type", "application/x-ndjson")
	send := func(event fields) {
		if json.NewEncoder(w).Encode(event) != nil || http.NewResponseController(w).Flush() != nil {
			cancel()
		}
	}
	runner := a.runner // a copy, with this conversation's sandbox and hooks
	runner.Executor = c.box
	runner.Hooks.AfterStep = func(_ context.Context, step agent.Step) error {
		send(fields{"event": "step", "thought": step.Action.Thought, "code": step.Source(), "output": step.Output})
		return nil
	}
	runner.Hooks.BeforeTool = func(ctx context.Context, call agent.ToolCall) (context.Context, error) {
		if call.Name != reportTool {
			return nil, nil
		}
		return nil, c.approve(ctx, call, send, a.open.idle)
	}
	result, err := runner.Run(ctx, agent.Task{Prompt: in.Prompt, Instructions: instructions, History: c.history})
	c.history = result.History()

	end := fields{"event": "end", "stop": result.Stop, "answer": result.Answer, "usage": result.Usage}
	if err != nil {
		end["error"] = err.Error()
	}
	send(end)
}
