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

// metaWhole is the key of _meta under which a [Client] says how many bytes it has room for,
// and a [Server] then sends [agent.ToolResult.Whole]. Other clients have no code to give it to.
const metaWhole = "agentsmith/whole"

// addWhole puts whole in result, if the request has asked for as much.
func addWhole(result *sdk.CallToolResult, asked sdk.Meta, whole string) {
	room, _ := asked[metaWhole].(float64)
	if whole == "" || result.IsError || result.Meta != nil || room == 0 {
		return
	}
	rest, _ := json.Marshal(result)   // it is about to be sent
	encoded, _ := json.Marshal(whole) // a string always encodes
	if float64(len(rest)+len(encoded)) <= room {
		result.Meta = sdk.Meta{metaWhole: json.RawMessage(encoded)}
	}
}

// A ToolError is a failure that a server's tool reported.
type ToolError struct {
	// Text is the tool's own explanation.
	Text string
	// Value is the structured content that came with it, if any.
	Value agent.Value

	text string // of both, without secrets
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

// value returns what Python is to see of r, or else a [*ToolError], whose text has
// been through clean.
func (r toolResult) value(wrapped bool, clean func(string) string) (agent.Value, error) {
	structured := r.StructuredContent
	if len(structured) == 0 || string(structured) == "null" {
		structured = nil
	}
	if structured != nil && !r.IsError {
		if wrapped || r.Meta[metaWrapped] != nil {
			if inner, ok := asObject(structured).Get("result"); ok {
				structured = inner
			}
		}
		return agent.Value(structured), nil
	}
	var texts []string
	for _, raw := range r.Content {
		var part struct{ Type, Text string }
		if json.Unmarshal(raw, &part) == nil && part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	switch text := strings.Join(texts, "\n"); {
	case r.IsError:
		both := strings.TrimSpace(text + "\n" + string(structured))
		return nil, &ToolError{Text: clean(text), Value: agent.Value(structured), text: clean(both)}
	case len(r.Content) == 0:
		return agent.Value("null"), nil
	case len(texts) == len(r.Content):
		return agent.Text(text), nil
	}
	return json.Marshal(r.Content)
}

// returnsOf returns the schema of a tool's value, and whether the value comes
// wrapped: servers give no sign of that but the lone property.
func returnsOf(tool listedTool) (returns json.RawMessage, wrapped bool) {
	if own := tool.Meta[metaReturns]; own != nil {
		return own, false
	}
	schema := asObject(tool.OutputSchema)
	properties := asObject(schema.Value("properties"))
	result, ok := properties.Get("result")
	if !ok || properties.Len() > 1 {
		return tool.OutputSchema, false
	}
	inner := asObject(result)
	for _, key := range []string{"$defs", "definitions"} { // to which it may refer
		if outer, ok := schema.Get(key); ok {
			defs := asObject(inner.Value(key))
			for name, def := range asObject(outer).FromOldest() {
				defs.Set(name, def)
			}
			inner.Set(key, encode(defs))
		}
	}
	return repoint(encode(inner), "#/properties/result", "#"), true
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
