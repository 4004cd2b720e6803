package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// teaches reports whether r is a conversation that ends in a verified answer.
func teaches(r Result) bool {
	return r.Verdict.Status == Resolved && r.Claimed && len(r.Trajectory.Steps) > 0
}

// A chatMessage is a message in the form of OpenAI's chat completions.
type chatMessage struct {
	Role    provider.Role `json:"role"`
	Content string        `json:"content"`
	Calls   []chatCall    `json:"tool_calls,omitempty"`
	CallID  string        `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	ID       string            `json:"id"`
	Type     string            `json:"type"`
	Function map[string]string `json:"function"`
}

func writeChat(lines *json.Encoder, r Result) error {
	conversation, err := transcript(r.Trajectory)
	if err != nil {
		return fmt.Errorf("task %s: %w", r.Job.TaskID, err)
	}
	messages := make([]chatMessage, len(conversation))
	for i, m := range conversation {
		messages[i] = chatMessage{Role: m.Role, Content: m.Text, CallID: m.CallID}
		for _, call := range m.Calls {
			messages[i].Calls = append(messages[i].Calls,
				chatCall{call.ID, "function", map[string]string{"name": call.Name, "arguments": string(call.Args)}})
		}
	}
	return lines.Encode(map[string]any{"messages": messages, "metadata": map[string]any{
		"task_id": r.Job.TaskID, "suite": r.Job.Suite, "model": r.Job.Model, "scaffold": r.Job.Scaffold, "origin": r.Origin,
	}})
}

// transcript returns a trajectory as a model reads it, up to its last reply. It
// asks a Runner to go on from there, and keeps the request.
func transcript(t agent.Result) (messages []provider.Message, err error) {
	heard := errors.New("heard")
	listener := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		messages = req.Messages
		return provider.Reply{}, heard
	})
	runner := agent.Runner{Provider: listener, Prompt: "{{.Instructions}}"}
	if _, err := runner.Run(context.Background(), agent.Task{Instructions: t.System, History: t.History()}); !errors.Is(err, heard) {
		return nil, err
	}
	for len(messages) > 0 && messages[len(messages)-1].Role != provider.RoleAssistant {
		messages = messages[:len(messages)-1]
	}
	return messages, nil
}
