package external

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

// chat is OpenAI's chat completions.
type chat struct{}

type chatRequest struct {
	Model    string
	Messages []chatMessage
	Tools    []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	N                   int
	Stream              bool
	Stop                json.RawMessage
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Temperature         *float64
	TopP                *float64 `json:"top_p"`
	Seed                *int64
	Effort              string `json:"reasoning_effort"`
	Format              struct {
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
}

type chatMessage struct {
	Role    provider.Role
	Content parts[struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}]
	CallID string `json:"tool_call_id"`
	Calls  []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func (chat) read(body []byte) (r request, err error) {
	var in chatRequest
	if err := decode(body, &in); err != nil {
		return r, err
	}
	if in.N > 1 {
		return r, errors.New("n must be 1")
	}
	r.model, r.stream = in.Model, in.Stream
	r.MaxTokens, r.Schema = cmp.Or(in.MaxCompletionTokens, in.MaxTokens), in.Format.JSONSchema.Schema
	r.Sampling = provider.Sampling{Temperature: in.Temperature, TopP: in.TopP, Seed: in.Seed, Effort: in.Effort}
	if strings.HasPrefix(string(in.Stop), `"`) {
		in.Stop = fmt.Appendf(nil, "[%s]", in.Stop)
	}
	if in.Stop != nil && json.Unmarshal(in.Stop, &r.Stop) != nil {
		return r, errors.New("stop must be a text or a list of texts")
	}
	for _, t := range in.Tools {
		if t.Type != "function" && t.Type != "" {
			return r, fmt.Errorf("a tool of the type %q is not supported", t.Type)
		}
		r.Tools = append(r.Tools, provider.ToolSpec{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	for i, m := range in.Messages {
		if err := m.addTo(&r); err != nil {
			return r, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return r.checked()
}

func (in chatMessage) addTo(r *request) error {
	m := provider.Message{Role: in.Role, CallID: in.CallID}
	switch in.Role {
	case "developer":
		m.Role = provider.RoleSystem
	case provider.RoleSystem, provider.RoleUser, provider.RoleAssistant, provider.RoleTool:
	default:
		return fmt.Errorf("there is no role %q", in.Role)
	}
	for _, part := range in.Content {
		switch part.Type {
		case "text":
			addText(&m, part.Text)
		case "image_url":
			_, encoded, found := strings.Cut(part.Image.URL, ";base64,")
			if !found || !strings.HasPrefix(part.Image.URL, "data:") {
				return errImageURL
			}
			if err := r.addImage(&m, encoded); err != nil {
				return err
			}
		default:
			return fmt.Errorf("content of the type %q is not supported", part.Type)
		}
	}
	for _, c := range in.Calls {
		args := []byte(cmp.Or(strings.TrimSpace(c.Function.Arguments), "{}"))
		if !json.Valid(args) { // as a [provider.Call] holds what a model wrote badly
			args, _ = json.Marshal(c.Function.Arguments)
		}
		m.Calls = append(m.Calls, provider.Call{ID: c.ID, Name: c.Function.Name, Args: args})
	}
	r.Messages = append(r.Messages, m)
	return nil
}

func (chat) write(r request, reply provider.Reply) response {
	message, finish := object{"role": "assistant", "content": reply.Message.Text}, "stop"
	if reply.Message.Reasoning != "" {
		message["reasoning_content"] = reply.Message.Reasoning
	}
	var calls []object
	for i, c := range reply.Message.Calls {
		args := cmp.Or(string(c.Args), "{}")
		_ = json.Unmarshal(c.Args, &args) // which succeeds for broken arguments, since those are kept as a string
		calls = append(calls, object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": args}})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	finish = cmp.Or(map[provider.Finish]string{provider.FinishLength: "length", provider.FinishFilter: "content_filter"}[reply.Finish], finish)
	u := reply.Usage
	usage := object{
		"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.Cached}, "completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
	}
	out := object{"id": "chatcmpl-" + rand.Text(), "created": time.Now().Unix(), "model": cmp.Or(r.model, modelName)}
	if !r.stream {
		out["object"], out["usage"] = "chat.completion", usage
		out["choices"] = []object{{"index": 0, "message": message, "finish_reason": finish}}
		return jsonResponse(http.StatusOK, out)
	}
	var events stream
	out["object"], out["choices"] = "chat.completion.chunk", []object{{"index": 0, "delta": message, "finish_reason": nil}}
	events.add("", out)
	// With the last choice, since a client that has not asked for usage expects no chunk without one.
	out["usage"], out["choices"] = usage, []object{{"index": 0, "delta": object{}, "finish_reason": finish}}
	events.add("", out)
	return append(events, "data: [DONE]\n\n"...).response()
}

func (chat) fail(status int, message string) response {
	return jsonResponse(status, object{"error": object{"type": "invalid_request_error", "message": message}})
}

func (chat) overflow() response {
	return jsonResponse(http.StatusBadRequest, object{"error": object{
		"type": "invalid_request_error", "code": "context_length_exceeded",
		"message": "This model's maximum context length is exceeded. Please reduce the length of the messages.",
	}})
}
