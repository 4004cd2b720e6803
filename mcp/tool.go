package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp/internal/pyname"
	"github.com/agentsmith/agentsmith/mcp/internal/wire"
	"github.com/agentsmith/agentsmith/provider"
)

// A listedTool is a tool as its server wrote it.
type listedTool struct {
	Name, Title, Description  string
	InputSchema, OutputSchema json.RawMessage
	Meta                      map[string]json.RawMessage `json:"_meta"`
}

// loadTools lists the tools, filters them by the server's own names, and only then
// renames them, since a filter is written against what the server calls them.
func (c *Client) loadTools(ctx context.Context) error {
	listed, err := pages(func(cursor string) ([]*listedTool, string, error) {
		var page struct {
			Tools      []*listedTool
			NextCursor string
		}
		err := wire.Result(ctx, "tools/list", &page, func(ctx context.Context) error {
			_, err := c.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			return err
		})
		return page.Tools, page.NextCursor, err
	}, func(t *listedTool) string { return t.Name })
	if err != nil {
		return err
	}
	for _, tool := range listed {
		c.tools = append(c.tools, newRemoteTool(c, *tool))
	}
	if c.config.Browse {
		c.tools = append(c.tools, c.browseTools(ctx)...)
	}
	for _, pattern := range c.config.Exclude {
		if !slices.ContainsFunc(c.tools, func(t agent.Tool) bool { return c.config.matches(pattern, t.Spec().Name) }) {
			c.config.Logger.Warn("mcp: the server has no such tool to leave out", "tool", pattern)
		}
	}
	c.tools = slices.DeleteFunc(c.tools, func(t agent.Tool) bool { return !c.config.offers(t.Spec().Name) })
	var names []string
	for _, tool := range c.tools {
		names = append(names, tool.Spec().Name)
	}
	rename(c.tools, pyname.ForTools().Take(names))
	return nil
}

// A remoteTool is a server's tool, with Python names for its parameters.
type remoteTool struct {
	client  *Client
	spec    provider.ToolSpec
	params  map[string]param // by Python name
	wrapped bool             // the value comes as {"result": value}
}

type param struct {
	name     string // the server's
	omitNull bool   // None means that the argument is left out
}

// newRemoteTool rewrites the schema with Python names, so that the prompt and the
// checks of arguments agree with the function that the model calls.
func newRemoteTool(c *Client, listed listedTool) *remoteTool {
	t := &remoteTool{client: c, params: map[string]param{}}
	t.spec = provider.ToolSpec{Name: listed.Name, Description: cmp.Or(listed.Description, listed.Title)}
	t.spec.Returns, t.wrapped = returnsOf(listed)

	schema := asObject(listed.InputSchema)
	properties := asObject(schema.values["properties"])
	var required []string
	_ = json.Unmarshal(schema.values["required"], &required) // a malformed list requires nothing
	isRequired := map[string]bool{}
	for _, name := range required {
		isRequired[name] = true
	}

	var aliased object
	aliases := map[string]string{}
	t.spec.Params = pyname.Set{}.Take(properties.keys)
	for i, name := range properties.keys {
		alias, property := t.spec.Params[i], properties.values[name]
		aliases[name] = alias
		aliased.set(alias, property)
		t.params[alias] = param{name, !isRequired[name] && !bytes.Contains(property, []byte(`"null"`))}
	}
	schema.set("type", json.RawMessage(`"object"`))
	schema.set("properties", aliased.raw())
	if len(required) > 0 {
		for i, name := range required {
			required[i] = cmp.Or(aliases[name], name)
		}
		list, _ := json.Marshal(required) // strings always encode
		schema.set("required", list)
	}
	t.spec.Schema = schema.raw()
	return t
}

func (t *remoteTool) Spec() provider.ToolSpec { return t.spec }

func (t *remoteTool) Call(ctx context.Context, call agent.ToolCall) (agent.ToolResult, error) {
	args, err := t.arguments(call.Args)
	if err != nil {
		return agent.ToolResult{}, fmt.Errorf("bad arguments for %s: %w", t.spec.Name, err)
	}
	var result toolResult
	c := t.client
	err = c.within(ctx, c.config.CallTimeout, "calling "+t.spec.Name, func(ctx context.Context) error {
		return wire.Result(ctx, "tools/call", &result, func(ctx context.Context) error {
			_, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: t.spec.Name, Arguments: args})
			return err
		})
	})
	switch {
	case err != nil:
		return agent.ToolResult{}, err
	case result.IsError:
		return agent.ToolResult{}, result.failure(c.clean)
	}
	return agent.ToolResult{Value: result.value(t.wrapped)}, nil
}

// arguments returns args under the server's own names.
func (t *remoteTool) arguments(args json.RawMessage) (json.RawMessage, error) {
	var given, sent object
	if len(args) > 0 {
		if err := json.Unmarshal(args, &given); err != nil {
			return nil, err
		}
	}
	for _, key := range given.keys {
		if p, value := t.params[key], given.values[key]; !p.omitNull || string(value) != "null" {
			sent.set(cmp.Or(p.name, key), value)
		}
	}
	return sent.raw(), nil
}
