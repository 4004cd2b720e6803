package otel

import (
	"bytes"
	"encoding/json"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// The bounds on content, in bytes. A message has room for its text and its reasoning
// even if JSON escapes every byte of them.
const (
	maxText     = 4 << 10
	maxMessages = 60 << 10
)

// A message and its parts follow the conventions' JSON Schema of gen_ai.input.messages
// and gen_ai.output.messages.
type message struct {
	Role   provider.Role `json:"role"`
	Parts  []part        `json:"parts"`
	Finish string        `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string          `json:"type"`
	Content   string          `json:"content,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Response  *string         `json:"response,omitempty"`
	MIMEType  string          `json:"mime_type,omitempty"`
}

// inputMessages holds as many of the latest messages as fit. The spans of earlier
// requests have the others.
func inputMessages(messages ...provider.Message) attribute.KeyValue {
	var kept [][]byte
	room := maxMessages
	for _, m := range slices.Backward(messages) {
		data := message{Role: m.Role, Parts: parts(m)}.encode()
		if len(data) > room {
			break
		}
		kept, room = append(kept, data), room-len(data)-len(",")
	}
	slices.Reverse(kept)
	return semconv.GenAIInputMessagesKey.String(array(kept...))
}

func outputMessages(m provider.Message, finish provider.Finish) attribute.KeyValue {
	reply := message{Role: provider.RoleAssistant, Parts: parts(m), Finish: finishReason(finish)}
	return semconv.GenAIOutputMessagesKey.String(array(reply.encode()))
}

func array(values ...[]byte) string { return "[" + string(bytes.Join(values, []byte(","))) + "]" }

// encode returns m as JSON, without its last parts if it is too long with them.
func (m message) encode() []byte {
	for {
		data, _ := json.Marshal(m) // the arguments are valid
		if len(data) <= maxMessages || len(m.Parts) == 0 {
			return data
		}
		m.Parts = m.Parts[:min(len(m.Parts)-1, len(m.Parts)*maxMessages/len(data)+1)]
	}
}

func parts(m provider.Message) []part {
	all := []part{} // and not null
	if m.Reasoning != "" {
		all = append(all, part{Type: "reasoning", Content: clip.Middle(m.Reasoning, maxText)})
	}
	if text := clip.Middle(m.Text, maxText); m.Role == provider.RoleTool {
		all = append(all, part{Type: "tool_call_response", ID: name(m.CallID), Response: &text})
	} else if text != "" {
		all = append(all, part{Type: "text", Content: text})
	}
	for _, call := range m.Calls {
		all = append(all, part{Type: "tool_call", ID: name(call.ID), Name: name(call.Name), Arguments: arguments(call.Args)})
	}
	for _, image := range m.Images { // as a generic part, since a blob would have to hold the data
		all = append(all, part{Type: "image", Name: name(image.Name), MIMEType: image.Type()})
	}
	return all
}

func name(text string) string { return clip.Line(text, 200) }

// arguments returns args, or a JSON string of their start and end if they are long or broken.
func arguments(args json.RawMessage) json.RawMessage {
	if len(args) == 0 {
		return nil
	}
	text := clip.Middle(string(args), maxText)
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
