package main

import (
	"context"
	"errors"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/provider"
)

func TestAdviceFitsTheStop(t *testing.T) {
	cutOff := []agent.Step{{Reply: provider.Reply{Finish: provider.FinishLength}}}
	for _, c := range []struct {
		run     agent.Result
		failure error
		want    string
	}{
		{agent.Result{Stop: agent.StopCost}, agent.ErrNoAnswer, "to continue with a new budget: CMD"},
		{agent.Result{Stop: agent.StopContext}, agent.ErrNoAnswer, "larger context: CMD --model"},
		{agent.Result{Stop: agent.StopUnusable, Steps: cutOff}, agent.ErrNoAnswer, "CMD --max-reply-tokens N"},
		{agent.Result{Stop: agent.StopUnusable}, agent.ErrNoAnswer, "CMD 'HINT'"},
		{agent.Result{Stop: agent.StopRepeating}, agent.ErrNoAnswer, "CMD 'HINT'"},
		{agent.Result{Stop: agent.StopProvider}, errors.New("status 401"), "to retry once the error below is resolved: CMD"},
		{agent.Result{Stop: agent.StopCanceled}, context.Canceled, "to resume: CMD"},
		{agent.Result{Stop: agent.StopAborted}, repo.ErrQuestion, "CMD 'ANSWER'"},
		{agent.Result{Stop: agent.StopAnswer}, repo.ErrDeclined, "CMD 'FEEDBACK'"},
	} {
		contains(t, advice("CMD", c.run, c.failure), c.want)
	}
}
