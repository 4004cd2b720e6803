package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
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
