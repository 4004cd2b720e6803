package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/schedule"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/provider"
)

func open(t *testing.T, source string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func each(t *testing.T, f func(*testing.T, *store.DB)) {
	testdb.Each(t, func(t *testing.T, source string) { f(t, open(t, source)) })
}

func results(t *testing.T, db *store.DB, f store.Filter) (all []bench.Result) {
	t.Helper()
	for r, err := range db.Results(t.Context(), f) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

// run runs e on db, and expects an error that matches want, which may be nil.
func run(t *testing.T, db *store.DB, e bench.Experiment, want error) bench.Summary {
	t.Helper()
	e.Store = db
	s, err := e.Run(t.Context())
	if !errors.Is(err, want) {
		t.Fatalf("want %v, got %v", want, err)
	}
	return s
}

func TestAResultComesBackAsItWas(t *testing.T) {
	const odd = "'); DROP TABLE results; -- $1 \x00 <b> é"
	started := time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)
	want := bench.Result{
		Job:     bench.Job{Suite: "s", TaskID: "o'1", Group: "g", Model: "m", Scaffold: "c", Repeat: 2, Settings: bench.Settings{Prompt: odd}},
		Verdict: bench.Verdict{Status: bench.Failed, Reason: odd, Tests: []bench.Test{{Name: "t", Seen: true}}, Metrics: map[string]float64{"x": 0.1}},
		Claimed: true, Solution: odd + "\xff\r\n", Origin: provider.OriginScript, Started: started, Duration: time.Second, Commit: "abc",
		Trajectory: agent.Result{Stop: agent.StopAnswer, System: "system", Answer: agent.Text("a"), Steps: []agent.Step{
			{Number: 1, Output: odd}, {Number: 2, Tools: []agent.ToolUse{{Name: "t", Args: json.RawMessage(`{"a":1}`)}}},
		}},
	}
	want.SetCalls([]bench.Call{{Started: started, Attempts: 2, Usage: provider.Usage{Input: 3, Dollars: new(0.25)}}, {Error: odd}})
	each(t, func(t *testing.T, db *store.DB) {
		if _, err := db.Save(t.Context(), want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]bench.Result{want}, results(t, db, store.Filter{})); diff != "" {
			t.Error(diff)
		}
		brief := want
		brief.Trajectory.Steps, brief.Trajectory.System = nil, ""
		if diff := cmp.Diff([]bench.Result{brief}, results(t, db, store.Filter{NoTrajectories: true})); diff != "" {
			t.Error(diff)
		}
	})
}

func TestTheFirstFinishedResultStandsAndAllArePaidFor(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		job, kept := bench.Job{TaskID: "1"}, make(chan string, 16)
		var wg sync.WaitGroup
		for i := range int64(8) {
			r := bench.Result{Job: job, Started: time.Unix(i+1, 0), Solution: string(rune('a' + i)), Verdict: bench.Verdict{Status: bench.Resolved}}
			r.SetCalls([]bench.Call{{Attempts: 1}})
			for range 2 {
				wg.Go(func() {
					if saved, err := db.Save(t.Context(), r); err != nil {
						t.Error(err)
					} else if saved {
						kept <- r.Solution
					}
				})
			}
		}
		wg.Wait()
		if all := results(t, db, store.Filter{}); len(kept) != 1 || len(all) != 1 || all[0].Solution != <-kept || all[0].Requests != 8 {
			t.Errorf("%+v", all)
		}
	})
}

func TestFilters(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		spent := &toy.Model{Before: func(context.Context, string) error { return provider.ErrQuota }}
		e := toy.Experiment(toy.Suite{Tasks: 30}, new(toy.Model), spent)
		e.Repeats = 2
		run(t, db, e, provider.ErrQuota)
		e.Select.Limit, e.Models = 4, e.Models[:1]
		run(t, db, e, nil)
		plan, _ := e.Plan(t.Context())
		for i, c := range []struct {
			filter store.Filter
			want   int
		}{
			{store.Filter{}, 61}, {store.Filter{Planned: true}, 120}, {store.Filter{Plan: plan.ID}, 8},
			{store.Filter{Models: []string{"b"}}, 1}, {store.Filter{Suites: []string{"other"}}, 0},
			{store.Filter{Statuses: []bench.Status{bench.Error}}, 1}, {store.Filter{Statuses: []bench.Status{""}, Planned: true}, 59},
			{store.Filter{Scaffolds: []string{"oneshot"}, TaskIDs: []string{"3", "4"}, Repeats: []int{1}}, 2},
			{store.Filter{Runs: []string{plan.Jobs[0].RunID()}}, 60},
		} {
			if got := len(results(t, db, c.filter)); got != c.want {
				t.Errorf("filter %d picks %d, want %d", i, got, c.want)
			}
		}
		if jobs, err := db.Jobs(t.Context(), plan.ID, 2, 5); err != nil || !cmp.Equal(jobs, plan.Jobs[2:5]) {
			t.Errorf("%+v, %v", jobs, err)
		}
		for r := range db.Results(t.Context(), store.Filter{}) { // reading holds no connection
			if _, err := db.Save(t.Context(), r); err != nil {
				t.Fatal(err)
			}
			break
		}
	})
}

func TestOnlyWhatIsNewOrChangedRuns(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		suite, a := toy.Suite{Tasks: 3}, new(toy.Model)
		prompted := toy.Experiment(suite, a)
		prompted.Settings.Prompt = "Be brief."
		for i, c := range []struct {
			e             bench.Experiment
			reused, calls int
		}{
			{toy.Experiment(suite, a), 0, 3},
			{toy.Experiment(suite, a), 3, 3},
			{toy.Experiment(suite, a, new(toy.Model)), 3, 3},
			{prompted, 0, 6},
			{toy.Experiment(toy.Suite{Tasks: 3, Hash: "other"}, a), 0, 9},
		} {
			if s := run(t, db, c.e, nil); s.Reused != c.reused || s.Resolved != s.Jobs || s.Requests != s.Jobs || int(a.Calls.Load()) != c.calls {
				t.Errorf("experiment %d: %+v after %d calls", i, s, a.Calls.Load())
			}
		}
	})
}

func TestDiscardedAttemptsCountTowardTheCostAndTheCap(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		model := &toy.Model{Dollars: new(1.0), Before: func(context.Context, string) error { return provider.ErrTransient }}
		e := toy.Experiment(toy.Suite{Tasks: 4}, model)
		e.MaxDollars = 7
		run(t, db, e, nil)
		plan, _ := e.Plan(t.Context())
		killed := schedule.Charge[bench.Job, bench.Call]{Job: plan.Jobs[0], Attempt: time.Now(), Call: bench.Call{Attempts: 1, Usage: provider.Usage{Input: 10, Dollars: new(1.0)}}}
		for _, duplicate := range []bool{false, true} {
			if added, err := db.Charge(t.Context(), killed); err != nil || added == duplicate {
				t.Fatalf("%+v, %v", added, err)
			}
		}
		model.Before = nil
		if s := run(t, db, e, bench.ErrBudget); s.Resolved != 2 || *s.Usage.Dollars != 7 {
			t.Errorf("under the cap: %+v", s)
		}
		e.MaxDollars = 100
		if s := run(t, db, e, nil); s.Resolved != 4 || *s.Usage.Dollars != 9 || s.Requests != 9 {
			t.Errorf("with a higher cap: %+v", s)
		}
		r := results(t, db, store.Filter{})[0]
		if *r.Usage.Dollars != 3 || *r.Trajectory.Usage.Dollars != 1 || !r.Calls[0].Discarded || !r.Calls[1].Discarded || r.Calls[2].Discarded {
			t.Errorf("%+v", r)
		}
	})
}

func TestUnpricedCallsCountAtTheLaterPrice(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		run(t, db, toy.Experiment(toy.Suite{Tasks: 5}, new(toy.Model)), nil)
		e := toy.Experiment(toy.Suite{Tasks: 20}, &toy.Model{Dollars: new(1.0)})
		e.MaxDollars = 7.5
		if s := run(t, db, e, bench.ErrBudget); s.Resolved != 8 || s.Usage.Dollars != nil {
			t.Errorf("%+v", s)
		}
	})
}

func TestASolutionIsGradedAgainWithoutTheModel(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		model := new(toy.Model)
		broken := toy.Suite{Tasks: 1, OnGrade: func(context.Context, bench.Submission) error {
			if all := results(t, db, store.Filter{}); len(all) != 1 || all[0].Solution != "0" {
				t.Errorf("a crash now would leave %+v", all)
			}
			return errors.New("no sandbox")
		}}
		if s := run(t, db, toy.Experiment(broken, model), nil); s.Errors != 1 {
			t.Errorf("%+v", s)
		}
		s := run(t, db, toy.Experiment(toy.Suite{Tasks: 1}, model), nil)
		if r := results(t, db, store.Filter{})[0]; s.Resolved != 1 || s.Requests != 1 || model.Calls.Load() != 1 || len(r.Trajectory.Steps) != 1 || r.Calls[0].Discarded {
			t.Errorf("%+v, %+v", s, r)
		}
	})
}

// undefined is a suite with a measure that has no value.
type undefined struct{ toy.Suite }

func (undefined) Grade(context.Context, bench.Submission) (bench.Verdict, error) {
	return bench.Verdict{Status: bench.Resolved, Metrics: map[string]float64{"precision": math.NaN(), "recall": 1}}, nil
}

func TestAMetricThatIsNoNumberLosesNoResult(t *testing.T) {
	db, e := open(t, testdb.SQLite(t)), toy.Experiment(undefined{toy.Suite{Tasks: 1}}, new(toy.Model))
	e.Scaffolds[0].Solve = func(context.Context, bench.Attempt) (bench.Outcome, error) {
		return bench.Outcome{Metrics: map[string]float64{"speed": math.Inf(1)}}, nil
	}
	run(t, db, e, nil)
	if v := results(t, db, store.Filter{})[0].Verdict; v.Status != bench.Resolved || !cmp.Equal(v.Metrics, map[string]float64{"recall": 1}) {
		t.Errorf("%+v", v)
	}
}

func TestABrokenStoreStopsTheSpending(t *testing.T) {
	each(t, func(t *testing.T, db *store.DB) {
		model := &toy.Model{Before: func(context.Context, string) error { return db.Close() }}
		if run(t, db, toy.Experiment(toy.Suite{Tasks: 9}, model), bench.ErrStore); model.Calls.Load() != 1 {
			t.Errorf("%d calls", model.Calls.Load())
		}
	})
}
