package agent_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestHooksSeeEverythingWithTheirContexts(t *testing.T) {
	type span struct{}
	var got []string
	see := func(ctx context.Context, what string) { got = append(got, fmt.Sprint(what, " in ", ctx.Value(span{}))) }
	tool := agent.NewTool("work", "", func(ctx context.Context, _ struct{}) (any, error) {
		see(ctx, "work")
		return nil, nil
	})
	run(t, agent.Runner{
		Provider: providertest.New(py("final_answer(work())")), Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{tool},
		Hooks: agent.Hooks{
			BeforeStep: func(ctx context.Context, _ agent.Step) (context.Context, error) {
				return context.WithValue(ctx, span{}, "step"), nil
			},
			OnDelta:      func(ctx context.Context, _ provider.Delta) { see(ctx, "delta") },
			BeforeAction: func(ctx context.Context, s agent.Step) error { see(ctx, s.Source()); return nil },
			BeforeTool: func(ctx context.Context, _ agent.ToolCall) (context.Context, error) {
				see(ctx, "before tool")
				return context.WithValue(ctx, span{}, "tool"), nil
			},
			AfterTool: func(ctx context.Context, _ agent.ToolUse) { see(ctx, "after tool") },
			AfterStep: func(ctx context.Context, s agent.Step) error { see(ctx, string(s.Outcome)); return nil },
		},
	}, task, agent.StopAnswer)
	want := []string{"delta in step", "final_answer(work()) in step", "before tool in step", "work in tool", "after tool in tool", "answered in step"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestVetoAndAbort(t *testing.T) {
	no := errors.New("the boss says no")
	for stop, veto := range map[agent.Stop]error{agent.StopAnswer: no, agent.StopAborted: agent.Abort(no)} {
		called := false
		tool := agent.NewTool("pay", "", func(context.Context, struct{}) (bool, error) { called = true; return true, nil })
		result, err := agent.Runner{
			Provider: providertest.New(py("try:\n    pay()\nexcept Exception as e:\n    final_answer(str(e))")),
			Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{tool},
			Hooks: agent.Hooks{BeforeTool: func(context.Context, agent.ToolCall) (context.Context, error) { return nil, veto }},
		}.Run(t.Context(), task)
		if called || result.Stop != stop || len(result.Steps) != 1 || errors.Is(err, no) != (stop == agent.StopAborted) {
			t.Errorf("called %v, stop %q, error %v", called, result.Stop, err)
		}
		if stop == agent.StopAnswer {
			contains(t, result.Answer.String(), no.Error())
		}
	}
}

func TestHookStopsTheRun(t *testing.T) {
	r, _ := reader(5, 10, provider.Usage{})
	r.Hooks.AfterStep = func(context.Context, agent.Step) error { return errors.New("enough") }
	if result := run(t, r, task, agent.StopAborted); len(result.Steps) != 1 {
		t.Errorf("%d steps", len(result.Steps))
	}
}

func TestWaitsAreReported(t *testing.T) {
	script := providertest.New().Then(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		req.OnWait(provider.Wait{Cause: provider.ErrRateLimit})
		return provider.Reply{Message: provider.Message{Text: call("final_answer", `{"answer": 1}`)}}, nil
	})
	var cause error
	hooks := agent.Hooks{OnWait: func(_ context.Context, w provider.Wait) { cause = w.Cause }}
	if run(t, agent.Runner{Provider: script, Hooks: hooks}, task, agent.StopAnswer); !errors.Is(cause, provider.ErrRateLimit) {
		t.Errorf("the hook saw %v", cause)
	}
}
