//go:build live

package openai_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// live returns the real model that AGENTSMITH_LIVE_MODEL names as PROVIDER:MODEL.
func live(t *testing.T) (*openai.Client, provider.Request) {
	client, err := openai.FromEnv(os.Getenv("AGENTSMITH_LIVE_MODEL"))
	if err != nil {
		t.Fatalf("AGENTSMITH_LIVE_MODEL: %v", err)
	}
	return client, provider.Request{
		Messages:  []provider.Message{{Role: provider.RoleUser, Text: "What is the capital of France? Answer in one word."}},
		MaxTokens: 300,
		Sampling:  provider.Sampling{Temperature: new(0.0)},
	}
}

func TestLivePlain(t *testing.T) {
	client, req := live(t)
	reply := complete(t, client, req)
	t.Logf("%+v", reply)
	contains(t, reply.Message.Text, "Paris")
	equal(t, "estimated", reply.Usage.Estimated, false)
}

func TestLiveStream(t *testing.T) {
	client, req := live(t)
	shown := streamed(&req)
	reply := complete(t, client, req)
	t.Logf("%+v", reply)
	contains(t, reply.Message.Text, "Paris")
	if shown.Text != reply.Message.Text || reply.FirstToken <= 0 {
		t.Errorf("showed %q, the first of it after %v", shown.Text, reply.FirstToken)
	}
}

func TestLiveSchema(t *testing.T) {
	client, req := live(t)
	req.Schema = json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"],"additionalProperties":false}`)
	reply := complete(t, client, req)
	t.Logf("%+v", reply)
	var got struct{ City string }
	if err := json.Unmarshal([]byte(reply.Message.Text), &got); err != nil || got.City == "" {
		t.Errorf("%q: %v", reply.Message.Text, err)
	}
}

var weather = []provider.ToolSpec{{
	Name: "weather", Description: "The weather in a city.",
	Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
}}

// TestLiveToolCall needs a model whose chat template has a place for tools.
func TestLiveToolCall(t *testing.T) {
	_, req := live(t)
	req.Messages[0].Text, req.Tools = "Call the weather tool for the city Paris.", weather
	// A small model calls a tool only when it is made to.
	env := openai.Env{Config: openai.Config{Extra: map[string]any{"tool_choice": "required"}}}
	client := must(env.FromSpec(os.Getenv("AGENTSMITH_LIVE_MODEL")))
	for _, req.OnDelta = range []func(provider.Delta){nil, func(provider.Delta) {}} {
		reply := complete(t, client, req)
		t.Logf("%+v", reply)
		if calls := reply.Message.Calls; len(calls) == 0 || calls[0].Name != "weather" || !strings.Contains(string(calls[0].Args), `"city"`) {
			t.Fatalf("calls: %s", calls)
		}
	}
}

func TestLiveToolResult(t *testing.T) {
	client, req := live(t)
	req.Messages = []provider.Message{ // with no tools on offer, which a weak model would call again
		{Role: provider.RoleUser, Text: "How warm is it in Paris?"},
		{Role: provider.RoleAssistant, Calls: []provider.Call{{Name: "weather", Args: json.RawMessage(`{"city":"Paris"}`)}}},
		{Role: provider.RoleTool, Text: "It is 21 degrees in Paris."},
	}
	reply := complete(t, client, req)
	t.Logf("%+v", reply)
	contains(t, reply.Message.Text, "21")
}
