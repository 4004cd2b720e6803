package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// tracer returns hooks that note each call, and check that an After hook has the context of
// its Before hook. The Before hook named fail returns err.
func tracer(t *testing.T, name string, got *[]string, fail string, err error) agent.Hooks {
	type open struct{}
	before := func(ctx context.Context, what string) (context.Context, error) {
		*got = append(*got, "+"+name+what)
		ctx = context.WithValue(ctx, open{}, name+what)
		if what == fail {
			return ctx, err
		}
		return ctx, nil
	}
	after := func(ctx context.Context, what string) {
		*got = append(*got, "-"+name+what)
		if ctx.Value(open{}) != name+what && what != "action" {
			t.Errorf("after %s%s the context is that of %v", name, what, ctx.Value(open{}))
		}
	}
	return agent.Hooks{
		BeforeRun:     func(ctx context.Context, _ agent.Task) (context.Context, error) { return before(ctx, "run") },
		AfterRun:      func(ctx context.Context, _ agent.Result, _ error) { after(ctx, "run") },
		BeforeStep:    func(ctx context.Context, _ agent.Step) (context.Context, error) { return before(ctx, "step") },
		AfterStep:     func(ctx context.Context, _ agent.Step) error { after(ctx, "step"); return nil },
		BeforeRequest: func(ctx context.Context, _ provider.Request) (context.Context, error) { return before(ctx, "request") },
		AfterRequest:  func(ctx context.Context, _ provider.Reply, _ error) { after(ctx, "request") },
		BeforeAction:  func(ctx context.Context, _ agent.Step) error { _, err := before(ctx, "action"); return err },
		AfterAction:   func(ctx context.Context, _ agent.Step) { after(ctx, "action") },
		BeforeTool:    func(ctx context.Context, _ agent.ToolCall) (context.Context, error) { return before(ctx, "tool") },
		AfterTool:     func(ctx context.Context, _ agent.ToolUse) { after(ctx, "tool") },
	}
}

func TestEveryBeforeHookGetsItsAfter(t *testing.T) {
	no := errors.New("no")
	for _, fail := range []string{"", "run", "step", "request", "action", "tool"} {
		for _, err := range []error{no, agent.Abort(no), agent.Suspend("wait")} {
			var got []string
			// The second reply is the script's error, since it has none.
			r := agent.Runner{Provider: providertest.New(call("stock", `{"sku": "panic"}`)), Tools: []agent.Tool{stockTool()}}
			r.Hooks = agent.JoinHooks(tracer(t, "a:", &got, "", nil), tracer(t, "b:", &got, fail, err), tracer(t, "c:", &got, "", nil))
			result, _ := r.Run(t.Context(), task)
			var stack []string
			for _, hook := range got {
				if n := len(stack); hook[0] == '-' && n > 0 && stack[n-1] == "+"+hook[1:] {
					stack = stack[:n-1]
				} else {
					stack = append(stack, hook)
				}
			}
			suspended := fail != "" && !errors.Is(err, no)
			if len(stack) > 0 || fail != "" && slices.Contains(got, "+c:"+fail) != suspended || suspended != (result.Stop == agent.StopSuspended) {
				t.Errorf("%v before %q: stop %q after %v", err, fail, result.Stop, got)
			}
		}
	}
}

func TestAVetoOutweighsASuspension(t *testing.T) {
	var got []string
	r := agent.Runner{Provider: providertest.New(call("stock", `{"sku": "a"}`), call("final_answer", `{"answer": 1}`)), Tools: []agent.Tool{stockTool()}}
	r.Hooks = agent.JoinHooks(tracer(t, "", &got, "tool", agent.Suspend("ask")), tracer(t, "", &got, "tool", errors.New("never")))
	contains(t, run(t, r, task, agent.StopAnswer).Steps[0].Output, "stock was not allowed: never")
	if r.Hooks.OnDelta != nil {
		t.Error("joining made requests stream")
	}
}

func TestAStepWithoutAReplyIsSeenButNotRecorded(t *testing.T) {
	var seen agent.Step
	broken := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, provider.ErrAuth
	})
	r := agent.Runner{Provider: broken, Hooks: agent.Hooks{AfterStep: func(_ context.Context, s agent.Step) error { seen = s; return nil }}}
	if result := run(t, r, task, agent.StopProvider); len(result.Steps) > 0 || seen.Outcome != agent.OutcomeNoReply || seen.Error != provider.ErrAuth.Error() {
		t.Errorf("the hook saw %+v of %+v", seen, result)
	}
}

func TestTheReasonForAnAbortIsKept(t *testing.T) {
	reason := errors.New("the account is frozen")
	pay := agent.NewTool("pay", "", func(context.Context, struct{}) (any, error) { return nil, agent.Abort(reason) })
	for reply, box := range map[string]sandbox.Executor{py("print('paying')\npay()"): open(t, sandbox.Config{}), call("pay", "{}"): nil} {
		result, err := agent.Runner{Provider: providertest.New(reply), Executor: box, Tools: []agent.Tool{pay}}.Run(t.Context(), task)
		if !errors.Is(err, reason) || result.Stop != agent.StopAborted || result.Steps[0].Error != reason.Error() {
			t.Errorf("%v, %+v", err, result)
		}
		contains(t, result.Steps[0].Observation(), reason.Error())
	}
}

func TestAHookThatPanicsBesideOthersAbortsTheRun(t *testing.T) {
	var s shop
	r := s.runner(providertest.New().Then(calls("mail_each a", "mail_each b")), nil)
	r.Hooks.AfterTool = func(context.Context, agent.ToolUse) { panic("oops") }
	contains(t, run(t, r, task, agent.StopAborted).Steps[0].Error, "panic: oops")
}

func TestAfterHooksOutlastAPanic(t *testing.T) {
	var got []string
	defer func() {
		if want := "[+run +step +request -request -step -run]"; recover() != "oops" || fmt.Sprint(got) != want {
			t.Errorf("the hooks were %v, want %s and the panic", got, want)
		}
	}()
	broken := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) { panic("oops") })
	_, _ = agent.Runner{Provider: broken, Hooks: tracer(t, "", &got, "", nil)}.Run(t.Context(), task)
}
