//go:build linux && cgo

package locbench_test

import (
	"context"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// repairs is a suite of one repository, which exists only in the sandbox. Its
// problem has the shape of SWE-bench's.
type repairs struct{}

func (repairs) List(context.Context, bench.Query) (bench.Listing, error) { return bench.Listing{}, nil }

func (repairs) Prepare(ctx context.Context, _ bench.Setup) (bench.Problem, error) {
	box, err := rlimit.Open(ctx, sandbox.Config{})
	if err != nil {
		return bench.Problem{}, err
	}
	if err := sandbox.CopyIn(ctx, box, ".", project()); err != nil {
		return bench.Problem{}, err
	}
	r, err := repo.Open(ctx, box, repo.Options{Test: box.Info().Python + " -B -c 'import shop.money as m; assert m.round_half_even(2.5) == 2'"})
	if err != nil {
		return bench.Problem{}, err
	}
	return bench.Problem{
		Statement: "round_half_even(2.5) gives 3", Sandbox: box, Tools: r.Tools(), Check: r.Check, Data: r, Close: box.Close,
		Salvage: func(ctx context.Context, _ agent.Result) (string, error) { return r.Patch(ctx) },
	}, nil
}

func (repairs) Grade(_ context.Context, s bench.Submission) (bench.Verdict, error) {
	if strings.Contains(s.Solution, "-    return int(amount + 0.5)\n+    return round(amount)\n") {
		return bench.Verdict{Status: bench.Resolved}, nil
	}
	return bench.Verdict{Status: bench.Failed}, nil
}

func TestCodeAct(t *testing.T) {
	model := providertest.New("```python\nprint(locate('rounding'), 'callers' in dir(), 'callees' in dir())\n" +
		"edit_file('shop/money.py', 'int(amount + 0.5)', 'round(amount)')\nfinal_answer('done')\n```")
	r, err := toy.Trial{Suite: repairs{}, Scaffold: locbench.CodeAct(), Provider: model}.Run(t.Context(), bench.Job{})
	if err != nil || r.Verdict.Status != bench.Resolved {
		t.Fatalf("got %+v, %v", r, err)
	}
	const hit = "shop/money.py:4-5 round_half_even ("
	if step := r.Trajectory.Steps[0]; !strings.Contains(step.Prompt, hit) || !strings.Contains(step.Output, hit) || !strings.Contains(step.Output, "True True") {
		t.Errorf("the prompt was\n%s\nand the output\n%s", step.Prompt, step.Output)
	}
}

func TestRewrite(t *testing.T) {
	reply := func(body string) string {
		return "[1]\n```python\ndef round_half_even(amount):\n    return " + body + "\n```"
	}
	for second, want := range map[string]bench.Status{"round(amount)": bench.Resolved, "1": bench.Failed} {
		model := providertest.New(reply("0"), reply(second))
		r, err := toy.Trial{Suite: repairs{}, Scaffold: locbench.Rewrite(), Provider: model}.Run(t.Context(), bench.Job{})
		if err != nil || r.Verdict.Status != want || r.Claimed != (want == bench.Resolved) || !strings.Contains(r.Solution, "+    return "+second) {
			t.Fatalf("got %+v, %v", r, err)
		}
		if told := r.Trajectory.Steps[0].Observation(); !strings.Contains(told, "AssertionError") {
			t.Errorf("the model was told %q", told)
		}
	}
}
