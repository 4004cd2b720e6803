package bench_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func tool(name, result string) agent.Tool {
	return agent.NewTool(name, "A tool.", func(context.Context, struct{}) (string, error) { return result, nil })
}

// boxed returns a suite of one task, with a sandbox and the tools hint and spare.
func boxed(t *testing.T, hint string) toy.Suite {
	b := testbox.Rlimit(t)
	return toy.Suite{Tasks: 1, OnPrepare: func(p *bench.Problem) {
		p.Sandbox, p.Tools = b.Open(t, b.Config), []agent.Tool{tool("hint", hint), tool("spare", "")}
	}}
}

func solve(t *testing.T, suite bench.Suite, scaffold bench.Scaffold, model provider.Provider) bench.Result {
	t.Helper()
	e := toy.Experiment(suite, model)
	e.Scaffolds[0] = scaffold
	return collect(t, e)[0]
}

func fenced(language, code string) string {
	return "Thought: so.\n```" + language + "\n" + code + "\n```"
}

func TestOneShotHandsInTheBlock(t *testing.T) {
	const diff = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n-a\n+b\n \n"
	for language, want := range map[string]string{"python": "def f():\n    return '<'", "json": `{"files": []}`, "diff": diff} {
		model := providertest.New(fenced(language, strings.TrimSuffix(want, "\n")))
		r := solve(t, toy.Suite{Tasks: 1, OnPrepare: func(p *bench.Problem) {
			p.Language, p.Instructions, p.Tools = language, "Use the tools.", []agent.Tool{tool("hint", "")}
			p.Check = func(context.Context, agent.Value) (agent.Value, error) { return nil, errors.New("no feedback") }
		}}, bench.OneShot(), model)
		system := model.Requests()[0].Messages[0].Text
		if r.Solution != want || !r.Claimed || !strings.Contains(system, "```"+language) || strings.Contains(system, "tools") || strings.Contains(system, "hint") {
			t.Errorf("%s: solution %q, prompt %q", language, r.Solution, system)
		}
	}
}

func TestOneShotGetsNoSecondTry(t *testing.T) {
	cut := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "```python\nx = 1\n"}, Finish: provider.FinishLength}, nil
	})
	for _, model := range []*providertest.Script{providertest.New("I cannot do that, sorry."), cut} {
		r := solve(t, toy.Suite{Tasks: 1, OnPrepare: func(p *bench.Problem) { p.Language = "python" }}, bench.OneShot(), model)
		if r.Verdict.Status != bench.Failed || r.Claimed || r.Requests != 1 || r.Trajectory.Steps[0].Outcome != agent.OutcomeUnusable {
			t.Errorf("%+v", r)
		}
	}
}

func TestBashHandsInAFileOnlyWhenTheCommandRuns(t *testing.T) {
	r := solve(t, boxed(t, ""), bench.Bash(), providertest.New(
		fenced("python", "print(1)"),
		fenced("bash", "printf 0 > a.txt; false && final_answer a.txt"),
		fenced("bash", "final_answer missing.txt"),
		fenced("bash", "cd / && final_answer \"$OLDPWD/a.txt\""),
	))
	if r.Verdict.Status != bench.Resolved || len(r.Trajectory.Steps) != 4 || strings.Contains(r.Trajectory.System, "hint") || r.Executor != "rlimit" {
		t.Fatalf("%+v", r)
	}
	for i, want := range []string{"```bash", "held back", "did not run"} {
		if got := r.Trajectory.Steps[i].Observation(); !strings.Contains(got, want) {
			t.Errorf("step %d: %q lacks %q", i+1, got, want)
		}
	}
}

func TestBashGoesThroughTheProblemsCheck(t *testing.T) {
	suite := boxed(t, "")
	prepare := suite.OnPrepare
	suite.OnPrepare = func(p *bench.Problem) {
		prepare(p)
		p.Check = func(_ context.Context, answer agent.Value) (agent.Value, error) {
			if answer.String() != "" {
				return nil, errors.New("refused " + answer.String())
			}
			return agent.Text("0"), nil
		}
	}
	r := solve(t, suite, bench.Bash(), providertest.New(
		fenced("bash", "final_answer <<'EOF'\nthis\nEOF"),
		fenced("bash", "head -c 17000000 /dev/zero | final_answer"),
		fenced("bash", "final_answer"),
	))
	if steps := r.Trajectory.Steps; r.Verdict.Status != bench.Resolved || len(steps) != 3 ||
		!strings.Contains(steps[0].Observation(), "refused this") || !strings.Contains(steps[1].Observation(), "16 MiB") {
		t.Errorf("%+v", r)
	}
}

func TestNativeToolsAndAblation(t *testing.T) {
	model := providertest.New().Call("hint", struct{}{}).Call("final_answer", map[string]string{"answer": "0"})
	e := toy.Experiment(boxed(t, "zero"), model)
	e.Scaffolds[0], e.Settings.Without = bench.NativeTools(), []string{"spare"}
	r := collect(t, e)[0]
	if tools := model.Requests()[0].Tools; r.Verdict.Status != bench.Resolved || len(tools) != 2 || tools[0].Name != "hint" {
		t.Errorf("%+v, offered %+v", r.Verdict, tools)
	}
	e.Settings.Without = []string{"spear"}
	if r := collect(t, e)[0]; r.Verdict.Status != bench.Error || r.Requests != 0 || !strings.Contains(r.Verdict.Reason, "hint spare") {
		t.Errorf("a misspelt tool: %+v", r)
	}
}

func TestReplayShowsWhereObservationsDiffer(t *testing.T) {
	stored := solve(t, boxed(t, "cold"), bench.CodeAct(), providertest.New(
		fenced("python", "print(1)"), fenced("python", "h = hint(); print(h)"), fenced("python", "if h == 'cold': final_answer('0')")))
	same, err := bench.Replay(t.Context(), boxed(t, "cold"), bench.CodeAct(), stored)
	if err != nil || len(same.Differences)+len(same.Warnings) != 0 || same.Result.Verdict.Status != bench.Resolved || same.Result.Origin != provider.OriginReplay {
		t.Errorf("%+v, %v", same, err)
	}
	changed := boxed(t, "warm")
	changed.Hash = "new"
	other, err := bench.Replay(t.Context(), changed, bench.CodeAct(), stored)
	if err != nil || len(other.Differences) != 2 || len(other.Warnings) != 1 || other.Result.Verdict.Status != bench.Failed {
		t.Fatalf("%+v, %v", other, err)
	}
	if d := other.Differences[0]; d.Step != 2 || d.Stored != "cold" || d.Replayed != "warm" {
		t.Errorf("%+v", d)
	}
}

func TestReplayOfAnAblationThatConcernedAnotherScaffold(t *testing.T) {
	e, other := toy.Experiment(toy.Suite{Tasks: 1}, new(toy.Model)), bench.Empty()
	other.Tools = []string{"own"}
	e.Scaffolds, e.Settings.Without = append(e.Scaffolds, other), other.Tools
	if again, err := bench.Replay(t.Context(), e.Suite, bench.OneShot(), collect(t, e)[0]); err != nil || again.Result.Verdict.Status != bench.Resolved {
		t.Errorf("%+v, %v", again, err)
	}
}

func TestAScaffoldsRunsAndDirectCallsShareTheJobsBudget(t *testing.T) {
	model := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "0"}, Usage: provider.Usage{Input: 10, Output: 100}}, nil
	})
	e := toy.Experiment(toy.Suite{Tasks: 1}, model)
	e.Settings.Limits.OutputTokens = 300
	e.Scaffolds[0].Solve = func(ctx context.Context, a bench.Attempt) (outcome bench.Outcome, err error) {
		for i := 0; err == nil && i < 10; i++ {
			outcome, err = bench.OneShot().Solve(ctx, a)
			if err == nil {
				_, err = a.Runner.Provider.Complete(ctx, provider.Request{})
			}
		}
		return outcome, err
	}
	if r := collect(t, e)[0]; len(r.Calls) != 3 || r.Usage.Output != 300 || r.Claimed || !strings.Contains(r.Error, "300 of 300 output tokens") {
		t.Errorf("%+v", r)
	}
}
