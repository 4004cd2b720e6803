package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
)

// A specified is a tool that is only listed.
type specified provider.ToolSpec

func (s specified) Spec() provider.ToolSpec { return provider.ToolSpec(s) }
func (specified) Call(context.Context, agent.ToolCall) (agent.ToolResult, error) {
	return agent.ToolResult{}, nil
}

func TestInstructionsAndHints(t *testing.T) {
	t.Parallel()
	url, _ := serve(t, mcp.Server{
		Instructions: "Call open-ledger first.\nThen look.",
		Tools:        []agent.Tool{specified{Name: "look", ReadOnly: true, Instructions: "Be quick."}, specified{Name: "open-ledger", Instructions: "Be quick."}},
		OpenSession: func(context.Context, mcp.SessionRequest) (mcp.Session, error) {
			return mcp.Session{Tools: []agent.Tool{specified{Name: "own", Instructions: "It is yours."}}}, nil
		},
	})
	long, _ := serve(t, mcp.Server{Instructions: strings.Repeat("é", 1e5), Tools: []agent.Tool{specified{Name: "talk"}}})
	quiet, _ := serve(t, mcp.Server{Tools: []agent.Tool{specified{Name: "hush"}}})
	tools := mcp.Clients{connect(t, mcp.Config{URL: long}), connect(t, mcp.Config{Name: "bank", URL: url}), connect(t, mcp.Config{URL: quiet})}.Tools("look")
	const want = `The MCP server "bank" says this about its tools (bank_look, open_ledger, own):` +
		"\n> Call open-ledger first.\n> Then look.\n> \n> Be quick.\n> \n> It is yours.\nHere, look is called bank_look, open-ledger is called open_ledger."
	for _, tool := range tools[1:4] {
		spec := tool.Spec()
		if reads := spec.Name == "bank_look"; spec.Instructions != want || spec.ReadOnly != reads || spec.Parallel != reads {
			t.Errorf("the spec is %+v", spec)
		}
	}
	if talk, hush := tools[0].Spec().Instructions, tools[4].Spec().Instructions; len(talk) < 8000 || len(talk) > 9000 || hush != "" {
		t.Errorf("the instructions have %d and %d bytes", len(talk), len(hush))
	}
}

func TestSchemasArriveWhole(t *testing.T) {
	t.Parallel()
	spec := find(connect(t, rogue(t, "nested")), "ship").Spec()
	const defs = `{"Box":{"description":"In cm.","enum":[1,2]}}`
	for _, test := range []struct {
		got  json.RawMessage
		want string
	}{
		{spec.Schema, `{"$defs":` + defs + `,"properties":{"from_":{"$ref":"#/$defs/Box"},"to":{"$ref":"#/properties/from_"}},"type":"object"}`},
		{spec.Returns, `{"prefixItems":[{"$ref":"#/definitions/Box"},{"$ref":"#/prefixItems/0"}],"definitions":` + defs + `}`},
	} {
		if got, _ := json.Marshal(test.got); string(got) != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}
