package external

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

// messages is Anthropic's Messages.
type messages struct{}

type messagesRequest struct {
	Model    string
	System   parts[block]
	Messages []struct {
		Role    provider.Role
		Content parts[resultBlock]
	}
	Tools []struct {
		Type, Name, Description string
		Schema                  json.RawMessage `json:"input_schema"`
	}
	Stream      bool
	Stop        []string `json:"stop_sequences"`
	MaxTokens   int      `json:"max_tokens"`
	Temperature *float64
	TopP        *float64 `json:"top_p"`
	Output      struct {
		Effort string
		Format struct{ Schema json.RawMessage }
	} `json:"output_config"`
}

type block struct {
	Type, Text string
	Source     struct{ Type, Data string }
	ID, Name   string
	Input      json.RawMessage
}

// A resultBlock is a block that may be a tool's result, whose own blocks cannot.
type resultBlock struct {
	block
	CallID  string `json:"tool_use_id"`
	Content parts[block]
}

func (messages) read(body []byte) (r request, err error) {
	var in messagesRequest
	if err := decode(body, &in); err != nil {
		return r, err
	}
	r.model, r.stream, r.MaxTokens, r.Stop, r.Schema = in.Model, in.Stream, in.MaxTokens, in.Stop, in.Output.Format.Schema
	r.Sampling = provider.Sampling{Temperature: in.Temperature, TopP: in.TopP, Effort: in.Output.Effort}
	for _, t := range in.Tools {
		if t.Type != "custom" && t.Type != "" {
			return r, fmt.Errorf("a tool of the type %q is not supported", t.Type)
		}
		r.Tools = append(r.Tools, provider.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	if len(in.System) > 0 {
		if err := r.addBlocks(provider.Message{Role: provider.RoleSystem}, in.System); err != nil {
			return r, fmt.Errorf("system: %w", err)
		}
	}
	for i, m := range in.Messages {
		if err := r.addTurn(m.Role, m.Content); err != nil {
			return r, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return r.checked()
}

// addTurn adds a message for each result in a turn, and one for the rest.
func (r *request) addTurn(role provider.Role, content []resultBlock) error {
	if role != provider.RoleUser && role != provider.RoleAssistant && role != provider.RoleSystem {
		return fmt.Errorf("there is no role %q", role)
	}
	var rest []block
	for _, b := range content {
		if b.Type != "tool_result" {
			rest = append(rest, b.block)
		} else if err := r.addBlocks(provider.Message{Role: provider.RoleTool, CallID: b.CallID}, b.Content); err != nil {
			return err
		}
	}
	if len(rest) == 0 && len(content) > 0 {
		return nil
	}
	return r.addBlocks(provider.Message{Role: role}, rest)
}

// addBlocks adds m with that content.
func (r *request) addBlocks(m provider.Message, blocks []block) error {
	for _, b := range blocks {
		switch b.Type {
		case "text":
			addText(&m, b.Text)
		case "image":
			if b.Source.Type != "base64" {
				return errImageURL
			}
			if err := r.addImage(&m, b.Source.Data); err != nil {
				return err
			}
		case "tool_use":
			m.Calls = append(m.Calls, provider.Call{ID: b.ID, Name: b.Name, Args: argsObject(b.Input)})
		case "thinking", "redacted_thinking": // the host has the real ones
		default:
			return fmt.Errorf("content of the type %q is not supported", b.Type)
		}
	}
	r.Messages = append(r.Messages, m)
	return nil
}

// argsObject returns args, or no arguments in place of broken ones, which this protocol cannot hold.
func argsObject(args json.RawMessage) json.RawMessage {
	if !strings.HasPrefix(strings.TrimSpace(string(args)), "{") {
		return json.RawMessage("{}")
	}
	return args
}

func (messages) write(r request, reply provider.Reply) response {
	content, finish := []object{}, "end_turn"
	if reply.Message.Text != "" {
		content = append(content, object{"type": "text", "text": reply.Message.Text})
	}
	for _, c := range reply.Message.Calls {
		content, finish = append(content, object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": argsObject(c.Args)}), "tool_use"
	}
	finish = cmp.Or(map[provider.Finish]string{provider.FinishLength: "max_tokens", provider.FinishFilter: "refusal"}[reply.Finish], finish)
	u := reply.Usage
	usage := object{
		"input_tokens": u.Input - u.Cached - u.CacheWrite, "output_tokens": u.Output,
		"cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrite,
	}
	out := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": cmp.Or(r.model, modelName),
		"content": content, "stop_reason": finish, "stop_sequence": nil, "usage": usage,
	}
	if !r.stream {
		return jsonResponse(http.StatusOK, out)
	}
	var events stream
	add := func(name string, data object) {
		data["type"] = name
		events.add(name, data)
	}
	out["content"], out["stop_reason"] = []object{}, nil
	add("message_start", object{"message": out})
	for i, b := range content {
		delta := object{"type": "text_delta", "text": b["text"]}
		if args, ok := b["input"].(json.RawMessage); ok {
			delta, b["input"] = object{"type": "input_json_delta", "partial_json": string(args)}, object{}
		} else {
			b["text"] = ""
		}
		add("content_block_start", object{"index": i, "content_block": b})
		add("content_block_delta", object{"index": i, "delta": delta})
		add("content_block_stop", object{"index": i})
	}
	add("message_delta", object{"delta": object{"stop_reason": finish, "stop_sequence": nil}, "usage": usage})
	add("message_stop", object{})
	return events.response()
}

func (messages) fail(status int, message string) response {
	return jsonResponse(status, object{"type": "error", "error": object{"type": "invalid_request_error", "message": message}})
}

func (m messages) overflow() response { return m.fail(http.StatusBadRequest, "prompt is too long") }
