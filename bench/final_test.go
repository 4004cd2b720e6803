package bench_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

func TestTheFinalStateIsGradedOnceAndNeverLater(t *testing.T) {
	db, err := store.Open(t.Context(), testdb.SQLite(t))
	testenv.Check(t, err)
	defer db.Close()
	executor, err := auto.Start(t.Context(), auto.Options{Name: "rlimit"})
	testenv.Check(t, err)
	defer executor.Close()
	model, broken := new(toy.Model), errors.New("the grader broke")
	var job bench.Job
	e := toy.Experiment(toy.Suite{Tasks: 1,
		OnPrepare: func(p *bench.Problem) {
			box, err := executor.Opener.Open(t.Context(), executor.Config)
			testenv.Check(t, err)
			testenv.Check(t, sandbox.WriteFile(t.Context(), box, "left", nil))
			p.Sandbox, p.Close, p.FinalState = box, box.Close, true
		},
		OnGrade: func(ctx context.Context, s bench.Submission) error {
			// A process that died here would leave its work stored, and the job to be made anew.
			if r, err := db.Load(ctx, job); err != nil || len(r.Trajectory.Steps) != 1 || r.Verdict.Kind == bench.KindUngraded {
				t.Errorf("stored before grading: %+v, %v", r.Verdict, err)
			}
			_, err := sandbox.ReadFile(ctx, s.Sandbox, "left", 1)
			return errors.Join(err, broken)
		},
	}, model)
	e.Store = db
	plan, err := e.Plan(t.Context())
	testenv.Check(t, err)
	job = plan.Jobs[0]
	if v := collect(t, e)[0].Verdict; v.Status != bench.Error || v.Kind != "" {
		t.Errorf("with a broken grader: %+v", v)
	}
	broken = nil
	if r := collect(t, e)[0]; r.Verdict.Status != bench.Resolved || len(r.Calls) != 2 || !r.Calls[0].Discarded {
		t.Errorf("run again: %+v after %+v", r.Verdict, r.Calls)
	}
}

func TestATasksLimitsFillInTheJobs(t *testing.T) {
	e := toy.Experiment(toy.Suite{Tasks: 1, OnPrepare: func(p *bench.Problem) { p.Limits = agent.Limits{Steps: 7, ReplyTokens: 9} }})
	var got agent.Limits
	e.Settings.Limits.Steps = 3
	e.Scaffolds = []bench.Scaffold{{Name: "look", NoModel: true, Solve: func(_ context.Context, a bench.Attempt) (bench.Outcome, error) {
		got = a.Runner.Limits
		return bench.Outcome{}, nil
	}}}
	if collect(t, e); got != (agent.Limits{Steps: 3, ReplyTokens: 9}) {
		t.Errorf("got %+v", got)
	}
}

func TestPromptsAreComparedLikeModels(t *testing.T) {
	plan := func(change func(*bench.Experiment)) (names, keys []string) {
		e, fixed := toy.Experiment(toy.Suite{Tasks: 1}, new(toy.Model)), bench.OneShot()
		fixed.Name, fixed.OwnPrompt = "fixed", true
		e.Scaffolds = append(e.Scaffolds, fixed, bench.Empty())
		change(&e)
		plan, err := e.Plan(t.Context())
		testenv.Check(t, err)
		for _, job := range plan.Jobs {
			names, keys = append(names, job.Scaffold+" "+job.Settings.PromptName), append(keys, job.Key())
		}
		return names, keys
	}
	names, keys := plan(func(e *bench.Experiment) {
		e.Prompts = []bench.Prompt{{Name: "default"}, {Name: "terse", Text: "Be terse."}}
	})
	if want := []string{"oneshot default", "oneshot terse", "fixed ", "empty "}; !slices.Equal(names, want) {
		t.Errorf("planned %q, want %q", names, want)
	}
	// A prompt that was run alone is not paid for again.
	_, plain := plan(func(*bench.Experiment) {})
	_, terse := plan(func(e *bench.Experiment) { e.Settings.Prompt = "Be terse." })
	if want := []string{plain[0], terse[0], terse[1], plain[2]}; !slices.Equal(keys, want) {
		t.Errorf("the keys are %q, want %q", keys, want)
	}
	e := toy.Experiment(toy.Suite{Tasks: 1}, new(toy.Model))
	e.Prompts = []bench.Prompt{{Name: "a", Text: "x"}, {Name: "b", Text: "x"}}
	if _, err := e.Plan(t.Context()); err == nil {
		t.Error("two equal prompts were planned")
	}
}
