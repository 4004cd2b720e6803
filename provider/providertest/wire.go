package providertest

import (
	"cmp"
	"encoding/json"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

type fields = map[string]any

// A wireRequest is the body of a chat or an embeddings request.
type wireRequest struct {
	Model    string
	Messages []wireMessage
	Tools    []struct {
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Temperature         *float64
	TopP                *float64 `json:"top_p"`
	Seed                *int64
	Effort              string `json:"reasoning_effort"`
	Stop, Input         texts
	Stream              bool
	Format              struct {
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
}

type wireMessage struct {
	Role      provider.Role
	Content   content
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// texts is a list of strings, or one string.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(t))
}

// content is a string, or a list of text parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text content }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		*c += part.Text
	}
	return nil
}

func (w wireRequest) request() provider.Request {
	req := provider.Request{
		MaxTokens: cmp.Or(w.MaxTokens, w.MaxCompletionTokens),
		Stop:      w.Stop,
		Schema:    w.Format.JSONSchema.Schema,
		Sampling:  provider.Sampling{Temperature: w.Temperature, TopP: w.TopP, Seed: w.Seed, Effort: w.Effort},
	}
	for _, m := range w.Messages {
		message := provider.Message{Role: m.Role, Text: string(m.Content), Reasoning: m.Reasoning, CallID: m.CallID}
		for _, c := range m.Calls {
			message.Calls = append(message.Calls, provider.Call{ID: c.ID, Name: c.Function.Name, Args: chat.Args(c.Function.Arguments)})
		}
		req.Messages = append(req.Messages, message)
	}
	for _, t := range w.Tools {
		req.Tools = append(req.Tools, provider.ToolSpec{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	return req
}

func messageFields(m provider.Message) fields {
	out := fields{"role": "assistant", "content": m.Text}
	if m.Reasoning != "" {
		out["reasoning_content"] = m.Reasoning
	}
	if len(m.Calls) > 0 {
		out["tool_calls"] = callFields(m.Calls)
	}
	return out
}

func callFields(calls []provider.Call) (out []fields) {
	for i, c := range calls {
		args := string(c.Args)
		_ = json.Unmarshal(c.Args, &args) // a string stands for broken arguments
		function := fields{"name": c.Name, "arguments": args}
		out = append(out, fields{"index": i, "id": cmp.Or(c.ID, chat.NewID()), "type": "function", "function": function})
	}
	return out
}

func finishReason(reply provider.Reply) string {
	switch {
	case reply.Finish == provider.FinishLength:
		return "length"
	case reply.Finish == provider.FinishFilter:
		return "content_filter"
	case len(reply.Message.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func usageFields(u provider.Usage) fields {
	out := fields{
		"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"prompt_tokens_details":     fields{"cached_tokens": u.Cached},
		"completion_tokens_details": fields{"reasoning_tokens": u.Reasoning},
	}
	if u.Dollars != nil {
		out["cost"] = *u.Dollars
	}
	return out
}
