package main

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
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

func TestProvenPatchShowsNoTrouble(t *testing.T) {
	t.Parallel()
	passing, _, _ := strings.Cut(sums["test_calc.py"], "    def test_old")
	dir := testrepo.New(t, files{"calc.py": sums["calc.py"], "test_calc.py": passing})
	const addTest = `write_file("test_new.py", open("test_calc.py").read().replace("0, 0), 0", "1, 2), 3"))` + "\n"
	cmd, _ := command(t, dir, []string{mendSums + addTest + answer}, "add is wrong", "--test", "python3 -m unittest", "--no-locate")
	_, log := succeed(t, cmd, dir)
	contains(t, log, "The patch's tests failed on the old code, as expected", "Expected  to fail without the fix: ",
		"accepted: a test that the patch adds", "!Failing", "!changes tests")
}
