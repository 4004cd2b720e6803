package otel_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/otel"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestNestedAgents(t *testing.T) {
	m := newMemory(t)
	nested(t, m.hooks())
	m.wantTraces(nestedTrace)
	want := map[string]float64{"input": 600, "output": 60, "agentsmith.client.cost": 1.5, "chat": 6, "execute_tool": 4, "invoke_agent": 3}
	if diff := cmp.Diff(want, m.totals()); diff != "" {
		t.Error(diff)
	}
	if got := m.named("invoke_agent middle")[0]; got["gen_ai.usage.input_tokens"] != int64(400) || got["gen_ai.agent.name"] != "middle" {
		t.Errorf("the middle agent has %v", got)
	}
	if got := m.named("execute_tool echo")[0]; got["gen_ai.tool.call.id"] == "" || got["gen_ai.tool.name"] != "echo" {
		t.Errorf("the tool has %v", got)
	}
	if all := m.everything(); strings.Contains(all, secret) {
		t.Errorf("there is content in\n%s", all)
	}
}

func TestAChatSpan(t *testing.T) {
	m := newMemory(t)
	model := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		req.OnWait(provider.Wait{Duration: time.Second, Cause: fmt.Errorf("%s: %w", secret, provider.ErrRateLimit)})
		return provider.Reply{
			Message: provider.Message{Text: "Hello."}, Finish: provider.FinishStop, Attempts: 2, FirstToken: time.Second / 2,
			Model: "large", AnsweredBy: "large-0611", URL: "https://me:hush@api.mistral.ai/hush?key=hush",
			Usage: provider.Usage{Input: 90, Output: 9, Cached: 50, CacheWrite: 20, Reasoning: 4},
		}, nil
	})
	runner := agent.Runner{
		Provider: model, Chat: true, Hooks: m.hooks(), Limits: agent.Limits{ReplyTokens: 300},
		Sampling: provider.Sampling{Temperature: new(0.0), TopP: new(0.5), Seed: new(int64(7)), Effort: "low"},
	}
	_, err := runner.Run(t.Context(), agent.Task{Prompt: "Hello?"})
	testenv.Check(t, err)
	want := map[string]any{
		"gen_ai.operation.name": "chat", "gen_ai.agent.name": "lead", "gen_ai.provider.name": "mistral_ai",
		"server.address": "api.mistral.ai", "server.port": int64(443),
		"gen_ai.request.model": "large", "gen_ai.response.model": "large-0611", "gen_ai.request.max_tokens": int64(300),
		"gen_ai.request.temperature": 0.0, "gen_ai.request.top_p": 0.5, "gen_ai.request.seed": int64(7), "agentsmith.request.effort": "low",
		"gen_ai.response.finish_reasons": []string{"stop"}, "gen_ai.response.time_to_first_chunk": 0.5, "agentsmith.request.attempts": int64(2),
		"gen_ai.usage.input_tokens": int64(90), "gen_ai.usage.output_tokens": int64(9), "gen_ai.usage.reasoning.output_tokens": int64(4),
		"gen_ai.usage.cache_read.input_tokens": int64(50), "gen_ai.usage.cache_creation.input_tokens": int64(20),
	}
	if diff := cmp.Diff(want, m.named("chat large")[0]); diff != "" {
		t.Error(diff)
	}
	chat, run := m.spans.Ended()[0], m.spans.Ended()[2]
	if chat.SpanKind() != trace.SpanKindClient || run.SpanKind() != trace.SpanKindInternal {
		t.Errorf("the kinds are %v and %v", chat.SpanKind(), run.SpanKind())
	}
	if events := chat.Events(); len(events) != 1 || values(events[0].Attributes)["error.type"] != "rate_limit" {
		t.Errorf("the events are %v", events)
	}
	if all := m.everything(); strings.Contains(all, secret) || strings.Contains(all, "cost") || m.totals()["agentsmith.client.unpriced_requests"] != 1 {
		t.Errorf("want no secret, no cost and one request without a price in\n%s", all)
	}
}

func TestGuessesAndScriptsAreLabelled(t *testing.T) {
	m := newMemory(t)
	_, err := agent.Runner{Provider: providertest.New("Hello."), Chat: true, Hooks: m.hooks()}.Run(t.Context(), agent.Task{Prompt: "Hello?"})
	testenv.Check(t, err)
	if got := m.named("chat scripted")[0]; got["agentsmith.usage.estimated"] != true || got["agentsmith.origin"] != "scripted" || m.totals()["input"] != 0 {
		t.Errorf("got %v and %v", got, m.totals())
	}
}

func TestAFailureShowsNoKey(t *testing.T) {
	const key = "sk-0123456789abcdefghijklmnop"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"error": {"message": "%s is wrong, %s"}}`, r.Header.Get("Authorization"), secret), http.StatusUnauthorized)
	}))
	defer server.Close()
	for _, content := range []bool{false, true} {
		m := newMemory(t)
		m.Content = content
		model, err := openai.New(openai.Config{Model: "m", URL: server.URL, Keys: []string{key}})
		testenv.Check(t, err)
		if _, err := (agent.Runner{Provider: model, Hooks: m.hooks()}).Run(t.Context(), agent.Task{Prompt: "Hello?"}); !errors.Is(err, provider.ErrAuth) {
			t.Fatal(err)
		}
		m.wantTraces("invoke_agent lead !provider_error\n  step !no_reply\n    chat m !auth")
		if all := m.everything(); strings.Contains(all, key) || strings.Contains(all, secret) != content {
			t.Errorf("with Content %t:\n%s", content, all)
		}
	}
}

func TestAMadeUpToolIsNotNamed(t *testing.T) {
	m := newMemory(t)
	runner := agent.Runner{Provider: priced(providertest.New().Call(secret, text{}).Say("Sorry.")), Tools: []agent.Tool{echo}, Native: true, Chat: true, Hooks: m.hooks()}
	_, err := runner.Run(t.Context(), agent.Task{Prompt: "Hello?"})
	testenv.Check(t, err)
	if all := m.everything(); strings.Contains(all, secret) {
		t.Error(all)
	}
}

func TestSuspendAndResume(t *testing.T) {
	m := newMemory(t)
	ask := agent.Hooks{BeforeTool: func(context.Context, agent.ToolCall) (context.Context, error) { return nil, agent.Suspend(secret) }}
	runner := agent.Runner{
		Provider: priced(providertest.New().Call("echo", text{}).Say("Done.")),
		Tools:    []agent.Tool{echo}, Native: true, Chat: true, Hooks: agent.JoinHooks(m.hooks(), ask),
	}
	first, err := runner.Run(t.Context(), agent.Task{Prompt: "Go."})
	if !errors.Is(err, agent.ErrSuspended) {
		t.Fatal(err)
	}
	_, err = runner.Run(t.Context(), agent.Task{Resume: &first, Decisions: []agent.Decision{{ID: first.Pending[0].ID, Allow: true}}})
	testenv.Check(t, err)
	m.wantTraces("invoke_agent lead\n  step\n    chat m\n    execute_tool echo", "invoke_agent lead\n  step\n    execute_tool echo\n  step\n    chat m")
	calls, runs := m.named("execute_tool echo"), m.named("invoke_agent lead")
	if calls[0]["agentsmith.tool.pending"] != true || calls[0]["gen_ai.tool.call.id"] != calls[1]["gen_ai.tool.call.id"] {
		t.Errorf("the calls are %v", calls)
	}
	if r := runs[1]; r["agentsmith.run.resumed"] != true || r["gen_ai.usage.input_tokens"] != int64(100) || r["agentsmith.usage.cost"] != 0.25 || m.totals()["input"] != 200 {
		t.Errorf("the resumed run has %v, and the totals are %v", r, m.totals())
	}
}

func TestOtherHooksStopARun(t *testing.T) {
	atRequest := func(err error) agent.Hooks {
		return agent.Hooks{BeforeRequest: func(context.Context, provider.Request) (context.Context, error) { return nil, err }}
	}
	for want, other := range map[string]agent.Hooks{
		"invoke_agent lead\n  step\n    chat":                            atRequest(agent.Suspend(secret)),
		"invoke_agent lead !aborted\n  step !no_reply\n    chat !_OTHER": atRequest(errors.New(secret)),
		"invoke_agent lead\n  step": {
			BeforeStep: func(context.Context, agent.Step) (context.Context, error) { return nil, agent.Suspend(secret) },
		},
	} {
		m := newMemory(t)
		runner := agent.Runner{Provider: providertest.New(), Hooks: agent.JoinHooks(m.hooks(), other)}
		if _, err := runner.Run(t.Context(), agent.Task{Prompt: "Go."}); err == nil || strings.Contains(m.everything(), secret) {
			t.Errorf("got %v and %s", err, m.everything())
		}
		m.wantTraces(want)
	}
}

func TestAReplacedBeforeHookEndsNoOtherSpan(t *testing.T) {
	m := newMemory(t)
	runner := agent.Runner{Provider: priced(providertest.New().Call("echo", text{}).Say("Done.")), Tools: []agent.Tool{echo}, Native: true, Chat: true, Hooks: m.hooks()}
	runner.Hooks.BeforeTool, runner.Hooks.BeforeStep = nil, nil
	_, err := runner.Run(t.Context(), agent.Task{Prompt: "Go."})
	testenv.Check(t, err)
	m.wantTraces("invoke_agent lead\n  chat m\n  chat m")
}

func TestManyCallsGetFewSpans(t *testing.T) {
	m := newMemory(t)
	runner := agent.Runner{
		Provider: providertest.New(maintest.Step("final_answer(len([echo('a') for _ in range(250)]))")),
		Executor: testbox.Rlimit(t).Open(t, sandbox.Config{}), Tools: []agent.Tool{echo}, Hooks: m.hooks(),
	}
	_, err := runner.Run(t.Context(), agent.Task{Prompt: "Go."})
	testenv.Check(t, err)
	if spans, step := len(m.named("execute_tool echo")), m.named("step")[0]; spans != 200 || step["agentsmith.step.tool_calls"] != int64(250) || m.totals()["execute_tool"] != 250 {
		t.Errorf("%d spans, the step has %v, and the totals are %v", spans, step, m.totals())
	}
}

func TestProviderCountsEachRequestOnce(t *testing.T) {
	m := newMemory(t)
	model := otel.Provider(priced(providertest.New("Hello.", "Fine.")), m.Options)
	judge := func(ctx context.Context, _ agent.Value) (agent.Value, error) {
		_, err := agent.Complete(ctx, model, provider.Request{})
		return nil, err
	}
	_, err := agent.Runner{Provider: model, Chat: true, Hooks: m.hooks()}.Run(t.Context(), agent.Task{Prompt: "Hello?", Check: judge})
	testenv.Check(t, err)
	m.wantTraces("invoke_agent lead\n  step\n    chat m\n    chat m")
	if got := m.totals()["input"]; got != 200 {
		t.Errorf("%v input tokens", got)
	}
}

func TestConcurrentRuns(t *testing.T) {
	m := newMemory(t)
	hooks := m.hooks()
	var runs sync.WaitGroup
	for range 20 {
		runs.Go(func() {
			runner := agent.Runner{Provider: priced(providertest.New().Call("echo", text{}).Say("Done.")), Tools: []agent.Tool{echo}, Native: true, Chat: true, Hooks: hooks}
			if _, err := runner.Run(t.Context(), agent.Task{Prompt: "Go."}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	m.wantTraces(slices.Repeat([]string{"invoke_agent lead\n  step\n    chat m\n    execute_tool echo\n  step\n    chat m"}, 20)...)
}

func TestWithoutAnSDKNothingChanges(t *testing.T) {
	model := providertest.New("Hello.")
	_, err := agent.Runner{Provider: model, Chat: true, Hooks: otel.Hooks(otel.Options{Content: true})}.Run(t.Context(), agent.Task{Prompt: "Hello?"})
	if err != nil || model.Requests()[0].OnDelta != nil {
		t.Errorf("got %v, or the request streams", err)
	}
}
