package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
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
	Annotations               struct{ ReadOnlyHint bool }
	Meta                      map[string]json.RawMessage `json:"_meta"`
}

// loadTools lists the tools, filters them by the server's own names, and only then
// renames them, since a filter is written against what the server calls them.
func (c *Client) loadTools(ctx context.Context, s *session) error {
	listed, err := pages(ctx, s.ListTools, "tools", func(t listedTool) string { return t.Name })
	if err != nil {
		return err
	}
	for _, tool := range listed {
		c.tools = append(c.tools, newRemoteTool(c, tool))
	}
	if c.config.Browse {
		c.tools = append(c.tools, c.browseTools(ctx)...)
	}
	// A misspelt name would leave on offer the very tool that it was to keep out.
	for _, pattern := range c.config.Exclude {
		if !slices.ContainsFunc(c.tools, func(t agent.Tool) bool { return c.config.matches(pattern, t.Spec().Name) }) {
			c.config.Logger.Warn("mcp: the server has no such tool to leave out", "tool", pattern)
		}
	}
	c.tools = slices.DeleteFunc(c.tools, func(t agent.Tool) bool { return !c.config.offers(t.Spec().Name) })
	for _, tool := range c.tools {
		c.names = append(c.names, tool.Spec().Name)
	}
	rename(c.tools, pyname.ForTools())
	return nil
}

// rename gives each of tools a Python name of its own, which is not among taken.
func rename(tools []agent.Tool, taken pyname.Set) {
	var wanted []string
	for _, tool := range tools {
		wanted = append(wanted, tool.Spec().Name)
	}
	for i, name := range taken.Take(wanted) {
		tools[i] = renamed(tools[i], name)
	}
}

// renamed returns tool under another name. It still calls its server by the original.
func renamed(tool agent.Tool, name string) agent.Tool {
	spec := tool.Spec()
	spec.Name = name
	return declared{tool, spec}
}

// declared is a tool under another spec.
type declared struct {
	agent.Tool
	spec provider.ToolSpec
}

func (d declared) Spec() provider.ToolSpec { return d.spec }

// A remoteTool is a server's tool, with Python names for its parameters.
type remoteTool struct {
	client  *Client
	spec    provider.ToolSpec
	params  map[string]param // by Python name
	wrapped bool             // the value comes as {"result": value}
	meta    sdk.Meta         // of each call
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
	t.spec.ReadOnly, t.spec.Parallel = listed.Annotations.ReadOnlyHint, listed.Annotations.ReadOnlyHint
	t.spec.Returns, t.wrapped = returnsOf(listed)
	if listed.Meta[metaReturns] != nil { // so it is a Server's
		t.meta = sdk.Meta{metaWhole: c.config.MaxBytes - 1000} // the rest is for the envelope
	}

	schema := asObject(listed.InputSchema)
	properties := asObject(schema.Value("properties"))
	names := slices.Collect(properties.KeysFromOldest())
	t.spec.Params = pyname.Set{}.Take(names)
	aliased, aliases := asObject(nil), map[string]string{}
	for i, name := range names {
		alias, property := t.spec.Params[i], properties.Value(name)
		aliases[name] = alias
		aliased.Set(alias, property)
		t.params[alias] = param{name: name, omitNull: !bytes.Contains(property, []byte(`"null"`))}
	}
	schema.Set("type", json.RawMessage(`"object"`))
	schema.Set("properties", encode(aliased))

	var required []string
	_ = json.Unmarshal(schema.Value("required"), &required) // a malformed list requires nothing
	for i, name := range required {
		if alias, ok := aliases[name]; ok {
			required[i] = alias
			t.params[alias] = param{name: name} // which cannot be left out
		}
	}
	if len(required) > 0 {
		list, _ := json.Marshal(required) // strings always encode
		schema.Set("required", list)
	}
	t.spec.Schema = encode(schema)
	for i, name := range names {
		t.spec.Schema = repoint(t.spec.Schema, "#/properties/"+name, "#/properties/"+t.spec.Params[i])
	}
	return t
}

func (t *remoteTool) Spec() provider.ToolSpec { return t.spec }

// Call sends the arguments under the server's own names. One that the schema does not
// list is passed on as it is, for the server to judge.
func (t *remoteTool) Call(ctx context.Context, call agent.ToolCall) (agent.ToolResult, error) {
	given, err := parseObject(call.Args)
	if err != nil {
		return agent.ToolResult{}, fmt.Errorf("bad arguments for %s: %w", t.spec.Name, err)
	}
	args := asObject(nil)
	for name, value := range given.FromOldest() {
		if p := t.params[name]; !p.omitNull || string(value) != "null" {
			args.Set(cmp.Or(p.name, name), value)
		}
	}
	var result toolResult
	c := t.client
	err = c.ask(ctx, "calling "+t.spec.Name, func(ctx context.Context, s *session) error {
		err := wire.Result(ctx, s.CallTool, &sdk.CallToolParams{Meta: maps.Clone(t.meta), Name: t.spec.Name, Arguments: encode(args)}, &result)
		if err == nil {
			s.used.Store(true)
		}
		return err
	})
	if err != nil {
		return agent.ToolResult{}, c.advise(err)
	}
	images := result.takeImages(t.spec.Name)
	value, err := result.value(t.wrapped, c.clean)
	if err != nil {
		return agent.ToolResult{Value: value, Images: images}, c.advise(err)
	}
	var notes []string
	if c.stateLost.Swap(false) {
		notes = []string{stateLostNote}
	}
	return agent.ToolResult{Value: value, Whole: agent.Value(result.Meta[metaWhole]).String(), Images: images, Notes: notes}, nil
}
