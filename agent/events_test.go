package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestEventsComeInOrderWithThoseOfSubAgents(t *testing.T) {
	var s shop
	r := s.runner(providertest.New(py("print(helper('Help.'))"), py("refund(5)")), open(t, sandbox.Config{}))
	r.Tools = append(r.Tools, agent.AsTool("helper", "", agent.Runner{Provider: providertest.New("Helped."), Chat: true}))
	var got []string
	var end agent.Event
	parent := ""
	for end = range r.Events(t.Context(), task) {
		got = append(got, strings.TrimSpace(end.Agent+" "+string(end.Kind)+" "+end.Output))
		if end.Kind == agent.EventCall {
			parent = end.Call.ID
		}
		if data, err := json.Marshal(end); err != nil || slices.Contains(data, '\n') || end.Agent != "" && end.Parent != parent {
			t.Errorf("%s, %v", data, err)
		}
	}
	want := []string{
		"delta", "action", "tool_call", "helper delta", "helper action", "helper step", "tool_result", "output Helped.", "step",
		"delta", "action", "tool_call", "tool_result", "step", "end",
	}
	if diff := cmp.Diff(want, slices.Compact(got)); diff != "" || !errors.Is(end.Err, agent.ErrSuspended) {
		t.Error(end.Err, diff)
	}
	data, _ := json.Marshal(end)
	contains(t, string(data), `"stop":"suspended"`, `"name":"refund"`, `"error":"agent: the run is suspended`)
	if strings.Contains(string(data), "state") || strings.Contains(string(data), "system") {
		t.Errorf("the client would get %s", data)
	}
}

func TestLeavingTheLoopStopsTheRunBeforeTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine stays
		var s shop
		var stop agent.Stop
		r := s.runner(providertest.New().Then(calls("mail a", "mail_each b", "mail_each c")), nil)
		r.Hooks.AfterRun = func(_ context.Context, result agent.Result, _ error) { stop = result.Stop }
		for e := range r.Events(t.Context(), task) {
			if e.Kind == agent.EventCall && e.Call.Name == "mail_each" {
				break
			}
		}
		s.check(t, "mail a")
		if stop != agent.StopCanceled {
			t.Error(stop)
		}
	})
}

func TestAPanicInTheRunReachesTheLoopsCaller(t *testing.T) {
	defer func() {
		if p := recover(); p != "oops" {
			t.Error(p)
		}
	}()
	broken := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) { panic("oops") })
	for e := range (agent.Runner{Provider: broken}).Events(t.Context(), task) {
		t.Error(e)
	}
}

// Under a limit on dollars, a request waits for one in flight whose cost is unknown.
func TestTheLoopsBodyCanAskAModel(t *testing.T) {
	model := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		if req.OnDelta != nil {
			req.OnDelta(provider.Delta{Text: "Hi."})
		}
		return provider.Reply{Message: provider.Message{Text: "Hi."}, Usage: provider.Usage{Input: 10, Output: 1, Dollars: new(0.001)}}, nil
	})
	budget := agent.Budget{Limits: agent.Limits{Dollars: 100, Time: time.Minute}}
	ctx, cancel := budget.Start(t.Context())
	defer cancel()
	for e := range (agent.Runner{Provider: model, Chat: true}).Events(ctx, task) {
		if e.Kind == agent.EventDelta {
			_, err := agent.Complete(ctx, model, provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Text: "Is it polite?"}}})
			testenv.Check(t, err)
		}
	}
	if used := budget.Usage(); used.Input != 20 {
		t.Errorf("%+v", used)
	}
}

func TestEventsTellOfARefusalAndNotOfASubAgentsState(t *testing.T) {
	sub := new(shop).runner(answer(providertest.New().Then(calls("refund 5"))), nil)
	r := withHelper(answer(delegate(providertest.New())), sub)
	var results []string
	watch := func(task agent.Task) (end *agent.Result) {
		for e := range r.Events(t.Context(), task) {
			if data, err := json.Marshal(e); err != nil || strings.Contains(string(data), `"state"`) || strings.Contains(string(data), `"system"`) {
				t.Errorf("%s, %v", data, err)
			}
			if e.Kind == agent.EventUse && e.Use.Name == "refund" {
				results = append(results, e.Use.Output)
			}
			end = e.Result
		}
		return end
	}
	first := watch(task)
	watch(agent.Task{Resume: first, Decisions: []agent.Decision{{ID: first.Pending[0].ID}}})
	if !slices.Equal(results, []string{"", "refund was not allowed: the user declined"}) {
		t.Errorf("%q", results)
	}
}
