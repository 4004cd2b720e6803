package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func delegate(script *providertest.Script) *providertest.Script {
	return script.Call("helper", map[string]string{"task": "Help."})
}

func withHelper(model provider.Provider, helper agent.Runner) agent.Runner {
	return agent.Runner{Provider: model, Native: true, Tools: []agent.Tool{agent.AsTool("helper", "Helps.", helper)}}
}

func TestASubAgentsStepsAndUsageAreInTheCallersResult(t *testing.T) {
	var s shop
	inner := providertest.New().Then(calls("mail a")).Call("final_answer", map[string]any{"answer": map[string]int{"sent": 1}})
	r := withHelper(providertest.New(py("final_answer(helper('Mail a.')['sent'])")), s.runner(inner, nil))
	r.Native, r.Executor = false, open(t, sandbox.Config{})
	result := *stored(t, run(t, r, task, agent.StopAnswer))
	sub := result.Steps[0].Tools[0].Run
	if result.Answer.String() != "1" || result.Requests != 3 || len(sub.Steps) != 2 || sub.Steps[0].Prompt != "Mail a." ||
		result.Usage.Input != result.Steps[0].Reply.Usage.Input+sub.Usage.Input {
		t.Errorf("%+v with %+v", result, sub)
	}
	contains(t, result.System, "- helper(task: str)\n")
}

// Three agents, whose models differ a hundredfold in price, delegate for ever, in half of
// the cases side by side.
func TestNestedAgentsPassTheOuterLimitByOneRequestAtMost(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random, limit := rand.New(rand.NewPCG(seed, 0)), 0.5
			var mu sync.Mutex
			var spent, dearest float64
			tool := agent.NewTool("helper", "", func(context.Context, struct{ Task string }) (int, error) { return 0, nil })
			var r agent.Runner
			for range 3 {
				price, width := []float64{1e-7, 1e-6, 1e-5}[random.IntN(3)], 1+random.IntN(6)
				r = agent.Runner{Native: true, Tools: []agent.Tool{tool}, Limits: agent.Limits{Steps: 4, Dollars: 100}}
				r.Provider = provider.Func(func(_ context.Context, req provider.Request) (reply provider.Reply, _ error) {
					mu.Lock()
					output, latency := 1+random.IntN(req.MaxTokens), time.Duration(random.IntN(1000))
					cost := price * float64(200+5*output)
					spent, dearest = spent+cost, max(dearest, cost)
					mu.Unlock()
					time.Sleep(latency)
					for i := range width {
						args := fmt.Appendf(nil, `{"task": "Part %d."}`, len(req.Messages))
						reply.Message.Calls = append(reply.Message.Calls, provider.Call{ID: fmt.Sprint(i), Name: "helper", Args: args})
					}
					reply.Usage = provider.Usage{Input: 200, Output: output, Dollars: &cost}
					return reply, nil
				})
				tool = agent.AsTool("helper", "", r)
				if seed%2 == 0 {
					tool = agent.Parallel(tool)
				}
			}
			r.Limits = agent.Limits{Steps: 100, Dollars: limit}
			result, err := r.Run(t.Context(), task)
			if !errors.Is(err, agent.ErrNoAnswer) || spent > limit+dearest || *result.Usage.Dollars < spent-1e-9 {
				t.Errorf("seed %d: $%.3f spent and $%.3f reported, where a request costs up to $%.3f: %v", seed, spent, *result.Usage.Dollars, dearest, err)
			}
		})
	}
}

func TestASubAgentKeepsItsCallersDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := provider.Func(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
			<-ctx.Done()
			return provider.Reply{}, ctx.Err()
		})
		r := withHelper(delegate(providertest.New()), agent.Runner{Provider: stuck, Limits: agent.Limits{Time: time.Hour}})
		r.Limits.Time = time.Minute
		if result := run(t, r, task, agent.StopTime); result.Duration != time.Minute {
			t.Error(result.Duration)
		}
	})
}

func TestHowASubAgentsEndReachesItsCaller(t *testing.T) {
	var s shop
	slow := s.runner(providertest.New().Then(calls("mail a")), nil)
	slow.Limits.Steps = 1
	result := run(t, withHelper(answer(delegate(providertest.New())), slow), task, agent.StopAnswer)
	contains(t, result.Steps[0].Output, "helper did not finish: no answer: the limit of 1 step", `mail(what="a")`)

	broken := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, provider.ErrQuota
	})
	result, err := withHelper(delegate(providertest.New()), withHelper(delegate(providertest.New()), agent.Runner{Provider: broken})).Run(t.Context(), task)
	if result.Stop != agent.StopProvider || !errors.Is(err, provider.ErrQuota) {
		t.Error(result.Stop, err)
	}

	box := open(t, sandbox.Config{})
	r := withHelper(delegate(providertest.New()), agent.Runner{Provider: broken, Executor: box})
	r.Executor = box
	if result, err := r.Run(t.Context(), task); result.Stop != agent.StopInvalid || !errors.Is(err, sandbox.ErrBusy) {
		t.Error(result.Stop, err)
	}
}

func TestASubAgentSuspendsItsCallers(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		outer := providertest.New(py("mail('outer')\nfinal_answer(helper('Help.'))"))
		middle := answer(delegate(providertest.New()))
		inner := answer(providertest.New().Then(calls("mail inner", "refund 1", "refund 2")))
		runner := func() agent.Runner {
			r := s.runner(outer, next())
			r.Tools = append(r.Tools, agent.AsTool("helper", "", withHelper(middle, s.runner(inner, nil))))
			return r
		}
		result := run(t, runner(), task, agent.StopSuspended)
		approved := []string{result.Pending[0].ID}
		result = run(t, runner(), allow(t, result), agent.StopSuspended)
		approved = append(approved, result.Pending[0].ID)
		result = run(t, runner(), allow(t, result), agent.StopAnswer)
		s.check(t, "mail outer", "mail inner", "refund 1", "refund 2")
		if sub := result.Steps[0].Tools[1].Run.Steps[0].Tools[0].Run; result.Requests != 5 || len(sub.Steps) != 2 || !slices.Equal(s.ids[2:], approved) {
			t.Errorf("%d requests; %+v", result.Requests, sub)
		}
	})
}

func TestAPausedSubAgentIsResumedByAYes(t *testing.T) {
	var s shop
	inner := s.runner(answer(providertest.New().Then(calls("mail a"))), nil)
	inner.Hooks.AfterStep = func(context.Context, agent.Step) error { return agent.Suspend("a pause") }
	r := withHelper(answer(delegate(providertest.New())), inner)
	run(t, r, allow(t, run(t, r, task, agent.StopSuspended)), agent.StopAnswer)
	s.check(t, "mail a")
}

// A retrier calls its tool again after a failure.
type retrier struct{ agent.Tool }

func (r retrier) Call(ctx context.Context, call agent.ToolCall) (agent.ToolResult, error) {
	if result, err := r.Tool.Call(ctx, call); err == nil {
		return result, nil
	}
	return r.Tool.Call(ctx, call)
}

func TestAToolCanTryASubAgentAgain(t *testing.T) {
	sub := agent.Runner{Provider: answer(providertest.New("Hm.")), Native: true, Limits: agent.Limits{Steps: 1}}
	model := answer(providertest.New().Call("sub", map[string]string{"task": "Go."}))
	result := run(t, agent.Runner{Provider: model, Native: true, Tools: []agent.Tool{retrier{agent.AsTool("sub", "", sub)}}}, task, agent.StopAnswer)
	if use := result.Steps[0].Tools[0]; use.Output != "done" {
		t.Errorf("%+v", use)
	}
}
