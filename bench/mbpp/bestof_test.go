package mbpp_test

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// Of the task's asserts, that on 10 is hidden, and those on 4 and 3 are visible.
const (
	hiddenOnly = "def halves(n): return [5, 5]"
	oneVisible = "def halves(n): return [2, 2]"
)

func best(t *testing.T, suite bench.Suite, s bench.Scaffold, limits agent.Limits, model provider.Provider) (result bench.Result) {
	t.Helper()
	_, err := bench.Experiment{
		Suite: suite, Scaffolds: []bench.Scaffold{s}, Models: []bench.Model{{Name: "script", Provider: model}},
		Settings: bench.Settings{Limits: limits},
		OnResult: func(r bench.Result, _ bench.Summary) error { result = r; return nil },
	}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestBestOfGivesEachBranchItsOwnSandbox(t *testing.T) {
	for isolation, forks := range map[rlimit.Isolation]float64{rlimit.Namespaces: 2, rlimit.Landlock: 0} {
		server, err := rlimit.NewServer(t.Context(), rlimit.Options{Isolation: isolation})
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		suite, scaffold := load(t, taskFile, mbpp.Options{Opener: server}), bench.BestOf(3, bench.CodeAct())
		solve := scaffold.Solve
		scaffold.Solve = func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
			if _, err := a.Problem.Sandbox.Exec(ctx, sandbox.Code{Source: "prepared = 1"}); err != nil {
				return bench.Outcome{}, err
			}
			return solve(ctx, a)
		}
		script := providertest.New(
			py("first = open('first', 'w')\n"+oneVisible),
			py("import os\nprint('prepared' in globals(), 'first' in globals(), os.listdir())\nfinal_answer('''"+right+"''')"))
		r := best(t, suite, scaffold, agent.Limits{Steps: 1}, script)
		m, steps := r.Verdict.Metrics, r.Trajectory.Steps
		if r.Verdict.Status != bench.Resolved || !r.Claimed || m["branches"] != 2 || m["chosen_branch"] != 2 || m["forked_branches"] != forks {
			t.Fatalf("%s: %+v", isolation, r)
		}
		if want := map[bool]string{true: "True False []", false: "False False []"}[forks > 0]; !strings.Contains(steps[1].Output, want) {
			t.Errorf("%s: the second branch saw %q", isolation, steps[1].Output)
		}
		if len(r.Calls) != 2 || len(steps) != 2 || r.Trajectory.Usage.Output != r.Usage.Output {
			t.Errorf("%s: not all work is counted: %+v", isolation, r)
		}
		again, err := bench.Replay(t.Context(), suite, scaffold, r)
		if err != nil || len(again.Differences) > 0 || again.Result.Solution != right {
			t.Errorf("%s: replayed: %+v, %v", isolation, again, err)
		}
		var chat bytes.Buffer
		_, err = bench.Export(&chat, bench.FormatChat, func(yield func(bench.Result, error) bool) { yield(r, nil) })
		if err != nil || strings.Contains(chat.String(), "open('first'") || !strings.Contains(chat.String(), "os.listdir") {
			t.Errorf("%s: the chat is not the chosen branch's: %s, %v", isolation, &chat, err)
		}
	}
}

func TestBestOfChoosesByTheVisibleTestsAlone(t *testing.T) {
	script := providertest.New(py(hiddenOnly), py(oneVisible), py("def halves(n): return [5, 5] if n == 10 else [2, 2]"))
	r := best(t, load(t, taskFile, options(t)), bench.BestOf(3, bench.OneShot()), agent.Limits{}, script)
	if strings.TrimSpace(r.Solution) != oneVisible || r.Verdict.Metrics["branches"] != 3 || r.Job.Scaffold != "best-of-3:oneshot" {
		t.Errorf("%+v", r)
	}
}

func TestBestOfHasOneBudgetAndOneDeadline(t *testing.T) {
	suite, scaffold := load(t, taskFile, options(t)), bench.BestOf(50, bench.OneShot())
	reply := provider.Reply{Message: provider.Message{Role: provider.RoleAssistant, Text: py(oneVisible)}, Usage: provider.Usage{Input: 1000, Output: 1}}
	r := best(t, suite, scaffold, agent.Limits{InputTokens: 2010}, provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return reply, nil
	}))
	if r.Verdict.Status != bench.Failed || !r.Claimed || r.Usage.Input != 2000 || r.Verdict.Metrics["chosen_branch"] != 1 {
		t.Errorf("under a limit on tokens: %+v", r)
	}

	// The second call uses up the time of the whole job.
	solve := scaffold.Solve
	var expire context.CancelCauseFunc
	scaffold.Solve = func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
		ctx, expire = context.WithCancelCause(ctx)
		defer expire(nil)
		return solve(ctx, a)
	}
	r = best(t, suite, scaffold, agent.Limits{Time: time.Hour}, providertest.New(py(oneVisible)).Then(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
		expire(context.DeadlineExceeded)
		return provider.Reply{}, ctx.Err()
	}))
	if r.Verdict.Status != bench.Failed || strings.TrimSpace(r.Solution) != oneVisible || len(r.Calls) != 2 {
		t.Errorf("at the deadline: %+v", r)
	}
}

func TestBestOfKeepsItsWorkWhenTheProviderFails(t *testing.T) {
	script := providertest.New(py(oneVisible)).Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, provider.ErrTransient
	})
	r := best(t, load(t, taskFile, options(t)), bench.BestOf(3, bench.OneShot()), agent.Limits{}, script)
	if r.Verdict.Status != bench.Error || strings.TrimSpace(r.Solution) != oneVisible || len(r.Calls) != 2 || len(r.Trajectory.Steps) != 1 {
		t.Errorf("%+v", r)
	}
}

func TestBestOfRefusesBeforeAnythingRuns(t *testing.T) {
	unseen := save(t, `{"task_id": 1, "task_definition": "d", "function_definition": "def f():", "test_list": ["assert f()"]}`)
	for want, c := range map[string]struct {
		tasks    string
		scaffold bench.Scaffold
	}{
		"this suite has none": {unseen, bench.BestOf(2, bench.CodeAct())},
		"at least one branch": {taskFile, bench.BestOf(0, bench.CodeAct())},
		"cannot be built on":  {taskFile, bench.BestOf(2, bench.BestOf(2, bench.CodeAct()))},
	} {
		e := bench.Experiment{Suite: load(t, c.tasks, mbpp.Options{}), Scaffolds: []bench.Scaffold{c.scaffold}, Models: []bench.Model{{Name: "none"}}}
		if _, err := e.Plan(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
