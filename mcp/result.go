package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/agent"
)

// Structured content is an object, so servers send any other value as
// {"result": value}. These keys of _meta let such a value, and its type, cross
// from a [Server] to a [Client] unchanged. The type is no outputSchema, which
// clients enforce, because Go writes a nil slice, map or pointer as null.
const (
	metaWrapped = "agentsmith/wrapped"
	metaReturns = "agentsmith/returns"
)

// A ToolError is a failure that a server's tool reported.
type ToolError struct {
	// Text is the tool's own explanation.
	Text string
	// Value is the structured content that came with it, if any.
	Value agent.Value

	text string
}

// Error returns Text and Value, shortened if they are long.
func (e *ToolError) Error() string {
	return cmp.Or(e.text, e.Text, "the tool failed and gave no reason")
}

// A toolResult is the result of a call as the server wrote it.
type toolResult struct {
	Content           []json.RawMessage
	StructuredContent json.RawMessage
	IsError           bool
	Meta              map[string]json.RawMessage `json:"_meta"`
}

// text joins the parts that are text, and reports whether they all are.
func (r toolResult) text() (text string, all bool) {
	var texts []string
	for _, raw := range r.Content {
		var part struct{ Type, Text string }
		if json.Unmarshal(raw, &part) == nil && part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n"), len(texts) == len(r.Content)
}

func (r toolResult) structured() agent.Value {
	if string(r.StructuredContent) == "null" {
		return nil
	}
	return agent.Value(r.StructuredContent)
}

func (r toolResult) value(wrapped bool) agent.Value {
	if value := r.structured(); value != nil {
		if wrapped || r.Meta[metaWrapped] != nil {
			if inner := asObject(r.StructuredContent).values["result"]; inner != nil {
				return agent.Value(inner)
			}
		}
		return value
	}
	switch text, all := r.text(); {
	case len(r.Content) == 0:
		return agent.Value("null")
	case all:
		return agent.Text(text)
	}
	parts, _ := json.Marshal(r.Content) // each is JSON already
	return parts
}

func (r toolResult) failure(clean func(string) string) error {
	text, _ := r.text()
	e := &ToolError{Text: clean(text), Value: r.structured()}
	e.text = clean(strings.TrimSpace(text + "\n" + string(e.Value)))
	return e
}

// returnsOf returns the schema of a tool's value, and whether the value comes
// wrapped: servers give no sign of that but the lone property.
func returnsOf(tool listedTool) (returns json.RawMessage, wrapped bool) {
	if own := tool.Meta[metaReturns]; own != nil {
		return own, false
	}
	schema := asObject(tool.OutputSchema)
	properties := asObject(schema.values["properties"])
	if len(properties.keys) != 1 || properties.keys[0] != "result" {
		return tool.OutputSchema, false
	}
	inner := asObject(properties.values["result"])
	if defs := schema.values["$defs"]; defs != nil {
		inner.set("$defs", defs)
	}
	return inner.raw(), true
}

// resultOf is the server's side: it spells what a tool returned.
func resultOf(value agent.Value, err error) *sdk.CallToolResult {
	raw, _ := value.MarshalJSON() // never fails
	raw = bytes.TrimSpace(raw)
	if err == nil && !json.Valid(raw) {
		err = fmt.Errorf("the tool returned a value that is not JSON: %.100q", raw)
	}
	if err != nil {
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: err.Error()}}}
	}
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: agent.Value(raw).String()}}}
	switch raw[0] {
	case '"':
	case '{':
		result.StructuredContent = json.RawMessage(raw)
	default:
		result.StructuredContent = map[string]json.RawMessage{"result": raw}
		result.Meta = sdk.Meta{metaWrapped: true}
	}
	return result
}
