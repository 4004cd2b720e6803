package agent_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// each is what a reply costs in these tests.
var each = provider.Usage{Input: 1000, Output: 100, Dollars: new(0.011)}

// paid returns a model that always says text, at the cost of each.
func paid(text string) provider.Provider {
	return provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: text}, Usage: each}, nil
	})
}

func start(t *testing.T, ctx context.Context, b *agent.Budget) context.Context {
	ctx, cancel := b.Start(ctx)
	t.Cleanup(cancel)
	return ctx
}

// delegating returns a runner whose model has inner run in a tool, again and again.
func delegating(inner agent.Runner, results *[]agent.Result) agent.Runner {
	delegate := agent.NewTool("delegate", "", func(ctx context.Context, _ struct{}) (agent.Value, error) {
		result, err := inner.Run(ctx, task)
		*results = append(*results, result)
		return result.Answer, err
	})
	return agent.Runner{Provider: paid(call("delegate", "{}")), Tools: []agent.Tool{delegate}}
}

func TestARunInAToolDrawsOnTheOuterBudget(t *testing.T) {
	for _, c := range []struct {
		limits agent.Limits
		stop   agent.Stop
		told   string
	}{
		{agent.Limits{InputTokens: 3200}, agent.StopInputTokens, "2200 input tokens"},
		{agent.Limits{OutputTokens: 310}, agent.StopOutputTokens, "210 output tokens"},
		{agent.Limits{Dollars: 0.034}, agent.StopCost, "$0.023."},
	} {
		inner, _ := reader(9, 10, each)
		inner.Limits = agent.Limits{InputTokens: 1e6, OutputTokens: 1e6, Dollars: 100}
		var results []agent.Result
		outer := delegating(inner, &results)
		outer.Limits = c.limits
		result := run(t, outer, task, c.stop)
		if len(results) != 1 || results[0].Stop != c.stop || results[0].Usage.Input != 2000 || result.Usage.Input != 3000 || result.Requests != 3 {
			t.Fatalf("%+v: the outer run used %+v, and the inner were %+v", c.limits, result.Usage, results)
		}
		contains(t, results[0].System, c.told)
	}
}

func TestATighterInnerLimitEndsOnlyTheInnerRun(t *testing.T) {
	inner, _ := reader(9, 10, each)
	inner.Limits.OutputTokens = 100
	var results []agent.Result
	outer := delegating(inner, &results)
	outer.Limits = agent.Limits{Steps: 2, OutputTokens: 10_000}
	all := new(agent.Budget)
	result, _ := outer.Run(start(t, t.Context(), all), task)
	if result.Stop != agent.StopSteps || len(results) != 2 || results[1].Stop != agent.StopOutputTokens || all.Usage().Output != 400 {
		t.Errorf("%s after %+v; %+v in all", result.Stop, results, all.Usage())
	}
}

func TestRunsAndDirectCallsShareABudgetAndCountOnce(t *testing.T) {
	answering := agent.Runner{Provider: paid(call("final_answer", `{"answer": 1}`))}
	// This provider is itself an agent, behind a second call of Complete.
	layered := provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		return agent.Complete(ctx, provider.Func(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
			result, err := answering.Run(ctx, task)
			return provider.Reply{Usage: result.Usage}, err
		}), req)
	})
	b := &agent.Budget{Limits: agent.Limits{OutputTokens: 200}}
	ctx := start(t, t.Context(), b)
	_, first := answering.Run(ctx, task)
	_, second := agent.Complete(ctx, layered, provider.Request{})
	_, third := agent.Complete(ctx, layered, provider.Request{})
	fourth, _ := answering.Run(ctx, task)
	if first != nil || second != nil || !errors.Is(third, agent.ErrNoAnswer) || fourth.Stop != agent.StopOutputTokens || b.Usage().Output != 200 {
		t.Errorf("%v, %v, %v, %s; used %+v", first, second, third, fourth.Stop, b.Usage())
	}
}

func TestDirectCallsAreBoundedAndEstimated(t *testing.T) {
	var asked []int
	mute := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		asked = append(asked, req.MaxTokens)
		return provider.Reply{Message: provider.Message{Text: "Yes."}}, nil
	})
	req := provider.Request{Messages: []provider.Message{{Text: "Is it right?"}}}
	var ctx context.Context
	for _, limits := range []agent.Limits{{}, {OutputTokens: 50}, {OutputTokens: 1e6, ReplyTokens: 70}, {Dollars: 1}} {
		b := &agent.Budget{Limits: limits}
		ctx = start(t, t.Context(), b)
		if reply, err := agent.Complete(ctx, mute, req); err != nil || !reply.Usage.Estimated || reply.Usage.Input == 0 || b.Usage() != reply.Usage {
			t.Errorf("%+v: %+v, %v", limits, reply, err)
		}
	}
	if _, err := agent.Complete(ctx, mute, req); !errors.Is(err, agent.ErrUnpriced) || fmt.Sprint(asked) != "[0 50 70 4096]" {
		t.Errorf("asked for %v, and then %v", asked, err)
	}
}

func TestParallelCallsKeepTheLimitsAndWasteNothing(t *testing.T) {
	for limits, want := range map[agent.Limits]int64{{OutputTokens: 1000}: 10, {Dollars: 0.01}: 10, {}: 40} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			slow := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
				calls.Add(1)
				time.Sleep(time.Second)
				output := min(req.MaxTokens, 100)
				return provider.Reply{Usage: provider.Usage{Output: output, Dollars: new(float64(output) / 1e5)}}, nil
			})
			b, began := &agent.Budget{Limits: limits}, time.Now()
			ctx := start(t, t.Context(), b)
			var group sync.WaitGroup
			for range 40 {
				group.Go(func() {
					_, _ = agent.Complete(start(t, ctx, new(agent.Budget)), slow, provider.Request{MaxTokens: 300})
				})
			}
			group.Wait()
			if took := time.Since(began); calls.Load() != want || int64(b.Usage().Output) > 100*want || took >= 10*time.Second {
				t.Errorf("%+v: %d calls used %+v in %v", limits, calls.Load(), b.Usage(), took)
			}
		})
	}
}

func TestACallThatWaitsForRoomKeepsItsDeadlineAndOutlivesAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := start(t, t.Context(), &agent.Budget{Limits: agent.Limits{OutputTokens: 100}})
		go func() {
			defer func() { _ = recover() }()
			_, _ = agent.Complete(ctx, provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
				time.Sleep(time.Hour)
				panic("oh")
			}), provider.Request{})
		}()
		synctest.Wait()
		hasty := agent.Runner{Provider: paid(""), Limits: agent.Limits{Time: time.Minute}}
		if result, _ := hasty.Run(ctx, task); result.Stop != agent.StopTime || result.Duration != time.Minute || result.Requests != 0 {
			t.Errorf("%+v", result)
		}
		if _, err := agent.Complete(ctx, paid(""), provider.Request{}); err != nil {
			t.Error(err)
		}
	})
}

func TestNestedRunsShareTheClock(t *testing.T) {
	for _, c := range []struct {
		excludeWaits bool
		inner, want  time.Duration
		told         string
	}{
		{false, 0, time.Minute, "60 seconds"},
		{false, time.Hour, time.Minute, "60 seconds"},
		{false, time.Second, time.Second, "1 second"},
		{true, 0, 11 * time.Minute, "60 seconds"},
		{true, time.Minute, 11 * time.Minute, "60 seconds"},
		{true, time.Second, time.Second, "1 second"},
	} {
		synctest.Test(t, func(t *testing.T) {
			// The first wait is announced as an hour and takes ten minutes. Then the model hangs.
			model := providertest.New().Then(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
				req.OnWait(provider.Wait{Duration: time.Hour, Cause: provider.ErrRateLimit})
				select {
				case <-ctx.Done():
				case <-time.After(10 * time.Minute):
				}
				return provider.Reply{Message: provider.Message{Text: "Hm."}, Waited: 10 * time.Minute}, ctx.Err()
			}).Then(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
				<-ctx.Done()
				return provider.Reply{}, ctx.Err()
			})
			ctx := start(t, t.Context(), &agent.Budget{Limits: agent.Limits{Time: time.Minute}, ExcludeWaits: c.excludeWaits})
			result, err := agent.Runner{Provider: model, Limits: agent.Limits{Time: c.inner}}.Run(ctx, task)
			if result.Stop != agent.StopTime || result.Duration != c.want {
				t.Errorf("%+v: %s after %v: %v", c, result.Stop, result.Duration, err)
			}
			contains(t, result.System, c.told)
		})
	}
}

func TestARunCutLooseFromTheOuterClockKeepsItsOwn(t *testing.T) {
	hanging := provider.Func(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Hour):
		}
		return provider.Reply{}, errors.New("no reply")
	})
	// The outer work ends before the inner run's time is up, or runs out of time itself.
	for _, outerWork := range []time.Duration{0, time.Second, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := (&agent.Budget{Limits: agent.Limits{Time: time.Minute}, ExcludeWaits: true}).Start(t.Context())
			defer time.AfterFunc(outerWork, cancel).Stop()
			inner := agent.Runner{Provider: hanging, Limits: agent.Limits{Time: 2 * time.Minute}}
			if result, err := inner.Run(context.WithoutCancel(ctx), task); result.Stop != agent.StopTime || result.Duration != 2*time.Minute {
				t.Errorf("beside work of %v: %s after %v: %v", outerWork, result.Stop, result.Duration, err)
			}
		})
	}
}

func TestAHookMayAskAModelDuringARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Under a limit on dollars the first request goes alone.
		r := agent.Runner{Limits: agent.Limits{Dollars: 1, Time: time.Hour}}
		r.Provider = provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
			req.OnDelta(provider.Delta{Text: "Hm."})
			return paid(call("final_answer", `{"answer": 1}`)).Complete(ctx, req)
		})
		r.Hooks.OnDelta = func(ctx context.Context, _ provider.Delta) {
			if _, err := agent.Complete(ctx, paid("It is harmless."), provider.Request{}); err != nil {
				t.Error(err)
			}
		}
		if result := run(t, r, task, agent.StopAnswer); result.Requests != 2 || result.Duration != 0 {
			t.Errorf("%d requests in %v", result.Requests, result.Duration)
		}
	})
}

func TestANegativeBudgetIsNotUnlimited(t *testing.T) {
	for _, limits := range []agent.Limits{{Dollars: -0.01}, {InputTokens: -1}, {OutputTokens: -1}, {Time: -1}} {
		b := &agent.Budget{Limits: limits}
		ctx := start(t, t.Context(), b)
		_, err := agent.Complete(ctx, paid(""), provider.Request{})
		result, _ := agent.Runner{Provider: paid("")}.Run(ctx, task)
		if err == nil || result.Stop != agent.StopInvalid || b.Usage().Input != 0 {
			t.Errorf("%+v: %v, and a run stops as %s; used %+v", limits, err, result.Stop, b.Usage())
		}
	}
}

func TestAnOwnLimitIsToldUnrounded(t *testing.T) {
	r := agent.Runner{Provider: paid(call("final_answer", `{"answer": 1}`)), Limits: agent.Limits{Dollars: 1.0 / 3}}
	contains(t, run(t, r, task, agent.StopAnswer).System, "$0.3333333333333333.")
}

func TestAnUnpricedCallDoesNotLiftTheLimitFromPricedOnes(t *testing.T) {
	local := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: call("final_answer", `{"answer": 1}`)}, Usage: provider.Usage{Input: 90_000, Output: 10}}, nil
	})
	var inner []agent.Result
	r := delegating(agent.Runner{Provider: local}, &inner)
	r.Limits = agent.Limits{Steps: 50, Dollars: 3.1 * *each.Dollars, WaiveUnpriced: true}
	result, _ := r.Run(t.Context(), task)
	if result.Stop != agent.StopCost || len(result.Steps) != 3 || result.Usage.Dollars != nil || inner[0].Stop != agent.StopAnswer {
		t.Errorf("stopped with %s after %d steps, usage %+v; the first inner run with %s", result.Stop, len(result.Steps), result.Usage, inner[0].Stop)
	}
}
