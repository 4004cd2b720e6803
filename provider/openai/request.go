package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

// maxStops is the most that OpenAI and Groq take. The client applies the rest.
const maxStops = 4

// An object is a JSON object whose values pass through untouched.
type object map[string]json.RawMessage

// encoded is for values that always encode.
func encoded(value any) json.RawMessage {
	raw, _ := json.Marshal(value)
	return raw
}

// encode writes the body for the next attempt: langchaingo's messages and tools,
// and only those parameters that are set and that the model has not refused.
func (x *exchange) encode() ([]byte, error) {
	body, err := x.parameterFields()
	if err != nil {
		return nil, err
	}
	if body["messages"], err = x.messages(); err != nil {
		return nil, err
	}
	body["model"] = encoded(x.config.Model)
	if tools := x.body["tools"]; tools != nil {
		body["tools"] = tools
	}
	maps.Copy(body, x.extra)
	x.sent = body
	return json.Marshal(body)
}

func (x *exchange) parameterFields() (fields object, err error) {
	fields = object{}
	for name, value := range x.parameters() {
		if slices.Contains(x.quirks.dropped, name) {
			continue
		}
		if fields[name], err = json.Marshal(value); err != nil {
			return nil, fmt.Errorf("%s is not JSON: %w", name, err)
		}
	}
	return fields, nil
}

func (x *exchange) parameters() map[string]any {
	q, s := x.quirks, x.req.Sampling
	params := map[string]any{q.maxTokensField(): x.outputCap()}
	if s.Temperature != nil {
		params["temperature"] = *s.Temperature
	}
	if s.TopP != nil {
		params["top_p"] = *s.TopP
	}
	if s.Seed != nil && q.randomSeed {
		params["random_seed"] = *s.Seed
	} else if s.Seed != nil {
		params["seed"] = *s.Seed
	}
	if s.Effort != "" {
		params["reasoning_effort"] = s.Effort
	}
	stops := slices.DeleteFunc(slices.Clone(x.req.Stop), func(s string) bool { return s == "" })
	if len(stops) > 0 && !x.noStop && !q.stopsInReasoning {
		params["stop"] = stops[:min(len(stops), maxStops)]
	}
	if x.req.OnDelta != nil && !slices.Contains(q.dropped, "stream") {
		params["stream"], params["stream_options"] = true, map[string]bool{"include_usage": true}
	}
	if len(x.req.Schema) > 0 && q.jsonObject {
		params["response_format"] = map[string]string{"type": "json_object"}
	} else if len(x.req.Schema) > 0 {
		params["response_format"] = map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": "reply", "schema": x.req.Schema}}
	}
	return params
}

func (x *exchange) outputCap() int {
	return min(x.maxTokens, cmp.Or(x.quirks.maxTokens, x.maxTokens))
}

// messages amends langchaingo's messages with what this provider needs back.
func (x *exchange) messages() (json.RawMessage, error) {
	var wire []object
	if err := json.Unmarshal(x.body["messages"], &wire); err != nil {
		return nil, err
	}
	if len(wire) != len(x.req.Messages) {
		return nil, errors.New("langchaingo changed the number of messages")
	}
	for i, m := range x.req.Messages {
		if m.Role == provider.RoleTool && x.quirks.shortIDs {
			wire[i]["tool_call_id"] = encoded(chat.PortableID(m.CallID))
		}
		if m.Role == provider.RoleAssistant {
			if err := x.amend(wire[i], m); err != nil {
				return nil, err
			}
		}
	}
	if len(x.req.Schema) > 0 && x.quirks.jsonObject {
		wire[0]["content"] = encoded(x.req.Messages[0].Text + chat.SchemaPrompt(x.req.Schema))
	}
	return json.Marshal(wire)
}

// A state is what a message carries for the endpoint that wrote it.
type state struct {
	URL    string `json:"url"`
	Fields object `json:"fields,omitempty"`
	// Calls holds the extra_content of each call, by its id.
	Calls object `json:"calls,omitempty"`
	// Reasoning reports that the reasoning came as reasoning_content beside calls.
	Reasoning bool `json:"reasoning,omitempty"`
}

// unsigned is Google's stand-in for the signature of a call that another model made.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (x *exchange) amend(wire object, m provider.Message) error {
	var s state
	if json.Unmarshal(m.State, &s) != nil || s.URL != x.url {
		s = state{}
	}
	maps.Copy(wire, s.Fields)
	if x.quirks.wantsReasoning || s.Reasoning {
		wire["reasoning_content"] = encoded(cmp.Or(m.Reasoning, " "))
	}
	for _, name := range x.quirks.dropped {
		delete(wire, name)
	}
	if len(m.Calls) == 0 {
		return nil
	}
	if m.Text == "" && !x.quirks.wantsContent {
		delete(wire, "content")
	}
	var calls []object
	if err := json.Unmarshal(wire["tool_calls"], &calls); err != nil {
		return err
	}
	for i, call := range calls {
		id := m.Calls[i].ID
		if extra := s.Calls[id]; extra != nil {
			call["extra_content"] = extra
		} else if x.quirks.wantsSignature && i == 0 {
			call["extra_content"] = json.RawMessage(unsigned)
		}
		if x.quirks.shortIDs {
			call["id"] = encoded(chat.PortableID(id))
		}
	}
	wire["tool_calls"] = encoded(calls)
	return nil
}
