package agent_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestModelIsToldItsBudget(t *testing.T) {
	for _, c := range []struct {
		limits     agent.Limits
		first, low string
		warned     int // the step
	}{
		{agent.Limits{Steps: 10}, "10 steps.", "2 steps", 8},
		{agent.Limits{InputTokens: 10_000}, "10000 input tokens", "2000 input tokens", 8},
		{agent.Limits{OutputTokens: 1000}, "1000 output tokens", "200 output tokens", 8},
		{agent.Limits{Dollars: 0.105}, "$0.105", "$0.01", 9},
		{agent.Limits{Time: 10 * time.Hour}, "36000 seconds", "time", 8},
	} {
		r, script := reader(10, 10, provider.Usage{Input: 1000, Output: 100, Dollars: new(0.01)})
		r.Limits, r.Provider = c.limits, provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
			reply, err := script.Complete(ctx, req)
			reply.Latency = time.Hour
			return reply, err
		})
		result, _ := r.Run(t.Context(), task)
		contains(t, result.System, c.first)
		for _, step := range result.Steps {
			seen := step.Observation()
			if warned := strings.Contains(seen, "Little of your budget"); warned != (step.Number == c.warned) || warned && !strings.Contains(seen, c.low) {
				t.Errorf("%+v, step %d: %s", c.limits, step.Number, seen)
			}
		}
		requests := script.Requests()[:9] // the last may be shortened, if nothing else fits the budget
		for i, req := range requests[1:] {
			if before := requests[i].Messages; !cmp.Equal(before, req.Messages[:len(before)]) {
				t.Errorf("%+v: request %d does not start with the one before it", c.limits, i+2)
			}
		}
	}
}

func TestLastStepIsAnnounced(t *testing.T) {
	r, script := reader(3, 10, provider.Usage{})
	r.Limits.Steps = 3
	run(t, r, task, agent.StopAnswer)
	contains(t, last(script.Requests()[2]).Text, "next step is your last")
}

func TestCostLimitCanBeWaivedWithoutPrices(t *testing.T) {
	defaults := agent.Limits{Dollars: 0.025, WaiveUnpriced: true}
	for _, c := range []struct {
		limits  agent.Limits
		dollars *float64
		stop    agent.Stop
	}{
		{agent.Limits{}, nil, agent.StopAnswer},
		{agent.Limits{}, new(0.01), agent.StopCost},
		{agent.Limits{Dollars: 1}, nil, agent.StopInvalid},
	} {
		r, _ := reader(5, 10, provider.Usage{Input: 1000, Output: 100, Dollars: c.dollars})
		r.Limits = c.limits.Or(defaults)
		run(t, r, task, c.stop)
	}
}

func TestLargeReplyBoundIsLoweredBeforeHistoryIsCut(t *testing.T) {
	var asked []int
	script := providertest.New(call("final_answer", `{"answer": 1}`))
	model := provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		if asked = append(asked, req.MaxTokens); req.MaxTokens > 8000 {
			return provider.Reply{}, fmt.Errorf("%w: the context holds 8192 tokens", provider.ErrOverflow)
		}
		return script.Complete(ctx, req)
	})
	run(t, agent.Runner{Provider: model, Limits: agent.Limits{ReplyTokens: 16_000}}, task, agent.StopAnswer)
	if !slices.Equal(asked, []int{16_000, 4096}) {
		t.Errorf("asked for %v tokens", asked)
	}
}

func TestReplyBoundComesBackWhenTheHistoryWasTheCause(t *testing.T) {
	r, script := reader(8, 5000, provider.Usage{})
	r.Limits.ReplyTokens, r.Provider = 16_000, provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		if len(fmt.Sprint(req.Messages)) > 30_000 {
			return provider.Reply{}, provider.ErrOverflow
		}
		return script.Complete(ctx, req)
	})
	run(t, r, task, agent.StopAnswer)
	if got := script.Requests()[7].MaxTokens; got != 16_000 {
		t.Errorf("the last reply could have %d tokens", got)
	}
}
