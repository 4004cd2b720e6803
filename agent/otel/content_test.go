package otel_test

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/otel"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestContent(t *testing.T) {
	m := newMemory(t)
	m.Content = true
	image := testimage.New("a.png", 40, 30)
	runner := agent.Runner{Provider: priced(providertest.New().Call("echo", text{"ping"}).Say("Done.")), Tools: []agent.Tool{echo}, Native: true, Chat: true, Hooks: m.hooks()}
	_, err := runner.Run(t.Context(), agent.Task{Prompt: "Go.", Images: []provider.Image{image}})
	testenv.Check(t, err)
	run, chats, call := m.named("invoke_agent lead")[0], m.named("chat m"), m.named("execute_tool echo")[0]
	for _, c := range []struct {
		got  any
		want string
	}{
		{run["gen_ai.input.messages"], `[{"role":"user","parts":[{"type":"text","content":"Go."},{"type":"image","name":"a.png","mime_type":"image/png"}]}]`},
		{run["gen_ai.output.messages"], `[{"role":"assistant","parts":[{"type":"text","content":"Done."}],"finish_reason":"stop"}]`},
		{chats[0]["gen_ai.input.messages"], `[{"role":"system","parts":[{"type":"text",`},
		{chats[0]["gen_ai.output.messages"], `"name":"echo","arguments":{"text":"ping"}}],"finish_reason":"tool_call"}]`},
		{chats[1]["gen_ai.input.messages"], `{"role":"tool","parts":[{"type":"tool_call_response","id":`},
		{call["gen_ai.tool.call.arguments"], `{"text":"ping"}`},
		{call["gen_ai.tool.call.result"], `ping`},
		{m.named("step")[0]["agentsmith.step.code"], `echo(text=`},
		{m.named("step")[0]["agentsmith.step.output"], `ping`},
	} {
		if got, _ := c.got.(string); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if strings.Contains(m.everything(), base64.StdEncoding.EncodeToString(image.Data[:12])) {
		t.Error("the image is inlined")
	}
}

func TestContentIsBoundedAndValid(t *testing.T) {
	long := strings.Repeat("<\x00é\xff", 1<<14)
	calls := []provider.Call{{Name: long, Args: json.RawMessage(long)}, {ID: long, Args: json.RawMessage("\"\xff\"")}}
	for name, history := range map[string][]provider.Message{
		"many messages": slices.Repeat([]provider.Message{{Role: provider.RoleUser, Text: long}}, 50),
		"many calls":    {{Role: provider.RoleAssistant, Text: long, Reasoning: long, Calls: slices.Repeat(calls, 100)}},
	} {
		m := newMemory(t)
		m.Content = true
		history[len(history)-1].Text += "the end"
		_, err := otel.Provider(providertest.New(long), m.Options).Complete(t.Context(), provider.Request{Messages: history})
		testenv.Check(t, err)
		chat := m.named("chat scripted")[0]
		input, output := chat["gen_ai.input.messages"].(string), chat["gen_ai.output.messages"].(string)
		for _, got := range []string{input, output} {
			if len(got) > 64<<10 || !json.Valid([]byte(got)) || !utf8.ValidString(got) || !strings.Contains(input, "the end") {
				t.Errorf("%s: %d bytes: %.200s", name, len(got), got)
			}
		}
	}
}
