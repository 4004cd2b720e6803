package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// systemPromptOf runs r as far as its first request.
func systemPromptOf(t *testing.T, r agent.Runner, task agent.Task) string {
	t.Helper()
	r.Provider = provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, errors.New("only the prompt is wanted")
	})
	return run(t, r, task, agent.StopProvider).System
}

// everyMode returns a runner for each way of acting.
func everyMode(t *testing.T, tools ...agent.Tool) map[string]agent.Runner {
	return map[string]agent.Runner{
		"python": {Tools: tools, Executor: open(t, sandbox.Config{})}, "text": {Tools: tools}, "native": {Tools: tools, Native: true},
	}
}

// A specTool is a tool that is only listed.
type specTool struct {
	agent.Tool
	spec provider.ToolSpec
}

func (t specTool) Spec() provider.ToolSpec { return t.spec }

func TestToolInstructionsAreGivenOnce(t *testing.T) {
	modes := everyMode(t,
		specTool{spec: provider.ToolSpec{Name: "a", Instructions: "Log in first."}},
		specTool{spec: provider.ToolSpec{Name: "b", Instructions: "Amounts are cents."}},
		specTool{spec: provider.ToolSpec{Name: "c", Instructions: "Log in first.\n"}})
	modes["own template"] = agent.Runner{Tools: modes["text"].Tools, Prompt: "{{.Instructions}}"}
	for mode, r := range modes {
		got := systemPromptOf(t, r, agent.Task{Prompt: "Do it.", Instructions: "Be brief."})
		if !strings.Contains(got, "Log in first.\n\nAmounts are cents.\n\nBe brief.") || strings.Count(got, "Log in") != 1 {
			t.Errorf("%s:\n%s", mode, got)
		}
	}
}

func TestPromptNamesParallelTools(t *testing.T) {
	tools := []agent.Tool{agent.Parallel(stockTool()), specTool{spec: provider.ToolSpec{Name: "order"}}}
	modes := everyMode(t, tools...)
	modes["threads"] = agent.Runner{Tools: tools, Executor: open(t, sandbox.Config{Imports: []string{"concurrent.*"}})}
	for mode, how := range map[string]string{
		"python": "use `await asyncio.gather(f(a), f(b))` or threads.", "threads": "use threads.",
		"text": "put several in one reply.", "native": "put several in one reply.",
	} {
		contains(t, systemPromptOf(t, modes[mode], task), "Calls of stock can run side by side: "+how)
	}
	for _, r := range []agent.Runner{{Tools: tools[1:]}, {Tools: tools, Executor: open(t, sandbox.Config{Imports: []string{"math"}})}} {
		if got := systemPromptOf(t, r, task); strings.Contains(got, "side by side") {
			t.Error(got)
		}
	}
}

func TestChatPrompt(t *testing.T) {
	for mode, r := range everyMode(t) {
		if got := systemPromptOf(t, r, task); strings.Contains(got, "plain text") {
			t.Errorf("%s without Chat:\n%s", mode, got)
		}
		r.Chat = true
		got := systemPromptOf(t, r, task)
		contains(t, got, "When you have the answer, have a question or need no action, reply to the user in plain text.")
		if strings.Contains(got, "Every python block is run") != (mode == "python") || mode == "native" && strings.Contains(got, "final_answer") {
			t.Errorf("%s:\n%s", mode, got)
		}
		if got := systemPromptOf(t, r, agent.Task{Prompt: "Count.", Schema: []byte(`{"type": "integer"}`)}); strings.Contains(got, "plain text") {
			t.Errorf("%s invites an answer that the schema refuses:\n%s", mode, got)
		}
	}
}

func TestPromptIsTheSameForEverySandbox(t *testing.T) {
	for _, isolation := range []rlimit.Isolation{rlimit.Auto, rlimit.Unconfined} {
		var prompts [2]string
		for i := range prompts {
			box, err := rlimit.Options{Isolation: isolation}.Open(t.Context(), sandbox.Config{})
			if err != nil {
				t.Fatal(err)
			}
			prompts[i] = systemPromptOf(t, agent.Runner{Executor: box}, task)
			box.Close()
		}
		contains(t, prompts[0], prompts[1], "The sandbox has Python 3.", "A step may use 30 s and 512 MiB.")
		if strings.Contains(prompts[0], "no network") != (isolation == rlimit.Auto) {
			t.Errorf("%q:\n%s", isolation, prompts[0])
		}
	}
	bare := struct{ sandbox.Executor }{}
	if got := systemPromptOf(t, agent.Runner{Executor: bare}, task); strings.Contains(got, "The sandbox has") {
		t.Error(got)
	}
}

func TestPromptShowsARecursiveAnswer(t *testing.T) {
	tree := json.RawMessage(`{"title": "Tree", "properties": {"kids": {"items": {"$ref": "#"}}}, "required": ["kids"]}`)
	contains(t, systemPromptOf(t, agent.Runner{}, agent.Task{Prompt: "Draw.", Schema: tree}),
		"final_answer(answer: Tree)", `Tree = {"kids": list[Tree]}`)
}

func TestTimesFromPython(t *testing.T) {
	type args struct {
		At   time.Time     `json:"at"`
		Wait time.Duration `json:"wait,omitzero"`
	}
	later := agent.NewTool("later", "", func(_ context.Context, in args) (time.Time, error) { return in.At.Add(in.Wait).UTC(), nil })
	model := providertest.New(py(`from datetime import *
now = datetime(2025, 1, 31, 10, tzinfo=timezone(timedelta(hours=1)))
for args in [now.replace(tzinfo=None)], [now.date()], [now, timedelta(seconds=5)], [now, 5 * 10**9]:
    try:
        print(later(*args))
    except Exception as error:
        print(error)`), py("final_answer(1)"))
	result := run(t, agent.Runner{Provider: model, Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{later}}, task, agent.StopAnswer)
	const dateTime = `str (date-time like "2025-01-31T09:30:00Z")`
	contains(t, result.System, "later(at: "+dateTime+", wait: int = None) -> "+dateTime, "wait: in nanoseconds")
	contains(t, result.Steps[0].Output, `"2025-01-31T10:00:00" is not a date with a time and a zone`, `"2025-01-31" is not`,
		"5.0 is not an int of nanoseconds", "2025-01-31T09:00:05Z")
}
