package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

// reader returns a runner whose model reads page after page of size bytes, and
// answers at step n. Each reply costs usage, or its estimate if that is zero.
func reader(n, size int, usage provider.Usage) (agent.Runner, *providertest.Script) {
	script := providertest.New()
	for i := 1; i < n; i++ {
		script.Then(func(context.Context, provider.Request) (provider.Reply, error) {
			return provider.Reply{Message: provider.Message{Text: call("page", fmt.Sprintf(`{"n": %d}`, i))}, Usage: usage}, nil
		})
	}
	page := agent.NewTool("page", "", func(_ context.Context, in struct {
		N int `json:"n"`
	}) (string, error) {
		return fmt.Sprint("page ", in.N, strings.Repeat(" word", size/5)), nil
	})
	return agent.Runner{Provider: script.Say(call("final_answer", `{"answer": 1}`)), Tools: []agent.Tool{page}}, script
}

func TestBudgets(t *testing.T) {
	usage := provider.Usage{Input: 1000, Output: 100, Dollars: new(0.011)}
	for _, c := range []struct {
		limits agent.Limits
		stop   agent.Stop
		steps  int
	}{
		{agent.Limits{Steps: 4}, agent.StopSteps, 4},
		{agent.Limits{InputTokens: 2500}, agent.StopInputTokens, 2},
		{agent.Limits{InputTokens: 10}, agent.StopInputTokens, 0},
		{agent.Limits{OutputTokens: 310}, agent.StopOutputTokens, 3},
		{agent.Limits{Dollars: 0.03}, agent.StopCost, 2},
		{agent.Limits{ContextTokens: 10}, agent.StopContext, 0},
	} {
		r, script := reader(9, 10, usage)
		r.Limits = c.limits
		result, err := r.Run(t.Context(), task)
		if result.Stop != c.stop || len(result.Steps) != c.steps || len(script.Requests()) != c.steps || !errors.Is(err, agent.ErrNoAnswer) {
			t.Errorf("%+v: %q after %d steps and %d requests: %v", c.limits, result.Stop, len(result.Steps), len(script.Requests()), err)
		}
	}
}

// The model reads lists of numbers, of which each character is a token.
func TestInputLimitHoldsForDenseOutput(t *testing.T) {
	numbers := agent.NewTool("numbers", "", func(context.Context, struct{}) (string, error) {
		return strings.Repeat("1, 22, ", 60), nil
	})
	model := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		usage := provider.Usage{Input: 30, Output: 20}
		for _, m := range req.Messages {
			dense := strings.Count(m.Text, "1, 22, ") * 7
			usage.Input += 5 + dense + (len(m.Text)-dense)/4
		}
		return provider.Reply{Message: provider.Message{Text: call("numbers", "{}")}, Usage: usage}, nil
	})
	for limit := 100; limit < 6000; limit += 37 {
		r := agent.Runner{Provider: model, Tools: []agent.Tool{numbers}, Limits: agent.Limits{InputTokens: limit, Steps: 100}}
		if used := run(t, r, task, agent.StopInputTokens).Usage.Input; used > limit || used < limit-1000 {
			t.Errorf("%d of %d tokens were used", used, limit)
		}
	}
}

func TestOutputIsCappedByWhatIsLeft(t *testing.T) {
	r, script := reader(3, 10, provider.Usage{Input: 1, Output: 100})
	r.Limits = agent.Limits{OutputTokens: 250, ReplyTokens: 200}
	run(t, r, task, agent.StopAnswer)
	var caps []int
	for _, req := range script.Requests() {
		caps = append(caps, req.MaxTokens)
	}
	if diff := cmp.Diff([]int{200, 150, 50}, caps); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownCostIsNotFree(t *testing.T) {
	r, _ := reader(3, 10, provider.Usage{})
	r.Limits.Dollars = 1
	if result := run(t, r, task, agent.StopInvalid); len(result.Steps) != 1 || result.Usage.Dollars != nil {
		t.Errorf("%d steps, usage %+v", len(result.Steps), result.Usage)
	}
}

func TestDeadlineCutsModelCallAndTool(t *testing.T) {
	hang := agent.NewTool("hang", "", func(ctx context.Context, _ struct{}) (int, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	})
	for _, script := range []*providertest.Script{
		providertest.New(call("hang", "{}")),
		providertest.New("Hm.").Then(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
			<-ctx.Done()
			return provider.Reply{Attempts: 3}, errors.New("connection closed")
		}),
	} {
		synctest.Test(t, func(t *testing.T) {
			r := agent.Runner{Provider: script, Tools: []agent.Tool{hang}, Limits: agent.Limits{Time: time.Minute}}
			result, err := r.Run(t.Context(), task)
			if result.Stop != agent.StopTime || result.Duration != time.Minute || len(result.Steps) != 1 || !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%q after %v and %d steps: %v", result.Stop, result.Duration, len(result.Steps), err)
			}
		})
	}
}

func TestDeadlineCutsRunningCode(t *testing.T) {
	box := open(t, sandbox.Config{Limits: sandbox.Limits{Time: 5 * time.Minute}})
	r := agent.Runner{Provider: providertest.New(py("while True: pass")), Executor: box, Limits: agent.Limits{Time: 2 * time.Second}}
	if result := run(t, r, task, agent.StopTime); len(result.Steps) != 1 {
		t.Errorf("steps: %+v", result.Steps)
	}
}

func TestBrokenParts(t *testing.T) {
	script := providertest.New("Hm.").Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Attempts: 4}, provider.ErrQuota
	})
	result, err := agent.Runner{Provider: script}.Run(t.Context(), task)
	if result.Stop != agent.StopProvider || result.Requests != 5 || !errors.Is(err, provider.ErrQuota) || errors.Is(err, agent.ErrNoAnswer) {
		t.Errorf("%q after %d requests: %v", result.Stop, result.Requests, err)
	}

	box := open(t, sandbox.Config{})
	run(t, agent.Runner{Provider: providertest.New(py("1")), Executor: box, Hooks: agent.Hooks{
		BeforeAction: func(context.Context, agent.Step) error { return box.Close() },
	}}, task, agent.StopSandbox)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := (agent.Runner{Provider: script}).Run(ctx, task); result.Stop != agent.StopCanceled || !errors.Is(err, context.Canceled) {
		t.Errorf("%q: %v", result.Stop, err)
	}
}

func TestStuckModelIsWarnedThenStopped(t *testing.T) {
	a, b, fine := call("stock", `{"sku": "error"}`), call("stock", `{"sku": "panic"}`), call("stock", `{"sku": "x"}`)
	for _, c := range []struct {
		replies []string
		stop    agent.Stop
		warned  int
	}{
		{[]string{a, a, a}, agent.StopRepeating, 1},
		{[]string{a, b, a, b, a}, agent.StopRepeating, 2},
		{[]string{"Hm.", "", "So."}, agent.StopUnusable, 1},
		{[]string{a, a, fine, a, "Hm.", fine, fine, fine, call("final_answer", `{"answer": 1}`)}, agent.StopAnswer, 1},
	} {
		result := run(t, agent.Runner{Provider: providertest.New(c.replies...), Tools: []agent.Tool{stockTool()}}, task, c.stop)
		if contains(t, result.Steps[c.warned].Observation(), "ends the task"); len(result.Steps) != len(c.replies) {
			t.Errorf("%q: %d steps", c.replies, len(result.Steps))
		}
	}
}

// breaks counts the requests that do not begin with the one before.
func breaks(requests []provider.Request) (n int) {
	for i := 1; i < len(requests); i++ {
		before, now := requests[i-1].Messages, requests[i].Messages
		if len(now) < len(before) || !cmp.Equal(before, now[:len(before)]) {
			n++
		}
	}
	return n
}

func TestHistoryIsShortenedOnlyWhenNeeded(t *testing.T) {
	for _, c := range []struct {
		limits   agent.Limits
		min, max int
	}{
		{agent.Limits{}, 0, 0},
		{agent.Limits{ContextTokens: 9000}, 1, 4},
		{agent.Limits{InputTokens: 250_000}, 0, 0},
		{agent.Limits{ContextTokens: 1500}, 1, 20},
	} {
		r, script := reader(20, 5000, provider.Usage{})
		r.Limits = c.limits
		result := run(t, r, task, agent.StopAnswer)
		if n := breaks(script.Requests()); n < c.min || n > c.max {
			t.Errorf("%+v: the prefix changed %d times", c.limits, n)
		}
		for _, step := range result.Steps {
			if limit := c.limits.ContextTokens; limit > 0 && step.Reply.Usage.Input > limit {
				t.Errorf("%+v: step %d sent %d tokens", c.limits, step.Number, step.Reply.Usage.Input)
			}
		}
		final := script.Requests()[19]
		if contains(t, final.Messages[1].Text, task.Prompt); len(last(final).Text) < 5000 || len(result.Steps[0].Output) < 5000 {
			t.Errorf("%+v: the last observation or the record was shortened", c.limits)
		}
	}
}

func TestRecoversFromOverflow(t *testing.T) {
	for limit, stop := range map[int]agent.Stop{12000: agent.StopAnswer, 10: agent.StopContext} {
		r, script := reader(10, 5000, provider.Usage{})
		refused := 0
		r.Provider = provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
			if len(fmt.Sprint(req.Messages)) > limit {
				refused++
				return provider.Reply{Attempts: 1}, provider.ErrOverflow
			}
			return script.Complete(ctx, req)
		})
		if result := run(t, r, task, stop); refused == 0 || refused > 4 || result.Requests != len(result.Steps)+refused {
			t.Errorf("limit %d: %d refused of %d requests", limit, refused, result.Requests)
		}
	}
}

func TestEveryNativeCallGetsItsResult(t *testing.T) {
	calls := []provider.Call{
		{ID: "a", Name: "final_answer", Args: []byte(`{"answer": "x"}`)}, {ID: "b", Name: "stock", Args: []byte(`{"sku": "x"}`)},
	}
	script := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Calls: calls, State: []byte(`"signature"`)}}, nil
	}).Call("final_answer", nil)
	r := agent.Runner{Provider: script, Native: true, Tools: []agent.Tool{stockTool()}}
	run(t, r, agent.Task{Prompt: "More.", History: run(t, r, task, agent.StopAnswer).History()}, agent.StopAnswer)

	var got []string
	for _, m := range script.Requests()[1].Messages[2:] {
		got = append(got, string(m.Role)+" "+m.CallID+string(m.State))
	}
	if diff := cmp.Diff([]string{`assistant "signature"`, "tool a", "tool b", "assistant ", "user "}, got); diff != "" {
		t.Error(diff)
	}
}
