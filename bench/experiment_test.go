package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/schedule"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/provider"
)

// collect runs e and returns its results.
func collect(t *testing.T, e bench.Experiment) (results []bench.Result) {
	t.Helper()
	e.OnResult = func(r bench.Result, _ bench.Summary) error { results = append(results, r); return nil }
	if _, err := e.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return results
}

func failing(err error) *toy.Model {
	return &toy.Model{Before: func(context.Context, string) error { return err }}
}

func TestTheMatrixRunsControlsOnce(t *testing.T) {
	e := toy.Experiment(toy.Suite{Tasks: 5}, new(toy.Model), new(toy.Model))
	e.Scaffolds, e.Repeats, e.Workers = append(e.Scaffolds, bench.Reference(), bench.Empty()), 3, 4
	s, err := e.Run(t.Context())
	if err != nil || s.Jobs != 60 || s.Resolved != 45 || s.Failed != 15 || s.Claimed != 30 || s.Requests != 30 || s.Usage.Dollars != nil {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestSamplesAreSeededAndNested(t *testing.T) {
	ids := func(s bench.Selection) (ids []string) {
		plan, err := bench.Experiment{Suite: toy.Suite{Tasks: 100}, Scaffolds: []bench.Scaffold{bench.Empty()}, Select: s}.Plan(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, job := range plan.Jobs {
			ids = append(ids, job.TaskID)
		}
		return ids
	}
	small, large := ids(bench.Selection{Sample: 10, Seed: 1}), ids(bench.Selection{Sample: 30, Seed: 1})
	if len(small) != 10 || len(large) != 30 || slices.ContainsFunc(small, func(id string) bool { return !slices.Contains(large, id) }) {
		t.Errorf("%v is not within %v", small, large)
	}
	if slices.Equal(small, ids(bench.Selection{Sample: 10, Seed: 2})) {
		t.Error("the seed changes nothing")
	}
}

func TestBadExperimentsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*bench.Experiment){
		"no suite":            func(e *bench.Experiment) { e.Suite = nil },
		"no tasks":            func(e *bench.Experiment) { e.Suite = toy.Suite{} },
		"needs a model":       func(e *bench.Experiment) { e.Models = nil },
		"name of its own":     func(e *bench.Experiment) { e.Models = append(e.Models, e.Models...) },
		"no task has the id":  func(e *bench.Experiment) { e.Select.IDs = []string{"0", "7"} },
		"cost cannot be":      func(e *bench.Experiment) { e.MaxDollars = math.NaN() },
		"workers cannot be":   func(e *bench.Experiment) { e.Workers = -1 },
		"bad settings":        func(e *bench.Experiment) { e.Settings.Limits.Dollars = math.Inf(1) },
		"oneshot has no Solv": func(e *bench.Experiment) { e.Scaffolds[0].Solve = nil },
	} {
		e := toy.Experiment(toy.Suite{Tasks: 1}, new(toy.Model))
		change(&e)
		if _, err := e.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestBreakagesAreErrorsAndNeverFailures(t *testing.T) {
	one := toy.Suite{Tasks: 1}
	for name, e := range map[string]bench.Experiment{
		"provider":       toy.Experiment(one, failing(provider.ErrTransient)),
		"scaffold panic": toy.Experiment(one, &toy.Model{Before: func(context.Context, string) error { panic("oh") }}),
		"prepare panic":  toy.Experiment(toy.Suite{Tasks: 1, OnPrepare: func(*bench.Problem) { panic("oh") }}, new(toy.Model)),
		"grader": toy.Experiment(toy.Suite{Tasks: 1, OnGrade: func(context.Context, bench.Submission) error { return errors.New("oh") }},
			new(toy.Model)),
	} {
		if v := collect(t, e)[0].Verdict; v.Status != bench.Error || v.Reason == "" {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestASpentQuotaPausesThatModelAlone(t *testing.T) {
	for _, cause := range []error{provider.ErrQuota, provider.ErrAuth} {
		spent := failing(cause)
		s, err := toy.Experiment(toy.Suite{Tasks: 10}, spent, new(toy.Model)).Run(t.Context())
		if !errors.Is(err, cause) || !strings.Contains(err.Error(), "a is paused") || spent.Calls.Load() != 1 || s.Resolved != 10 || s.Errors != 1 || s.Done != 11 {
			t.Errorf("%+v, %d calls, %v", s, spent.Calls.Load(), err)
		}
	}
}

func TestAShareOfAPlanRunsAloneAndNamesItsPausedModels(t *testing.T) {
	var released []string
	suite := toy.Suite{Tasks: 3, OnRelease: func(id string) error { released = append(released, id); return nil }}
	e := toy.Experiment(suite, failing(provider.ErrAuth), new(toy.Model))
	e.Repeats = 2
	share, err := e.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	share.Jobs = share.Jobs[4:8]
	s, err := e.RunJobs(t.Context(), share)
	paused, _ := errors.AsType[bench.Paused](err)
	if s.Jobs != 4 || s.Resolved != 2 || s.Errors != 1 || len(paused) != 1 || !errors.Is(paused["a"], provider.ErrAuth) || !slices.Equal(released, []string{"1"}) {
		t.Errorf("%+v, released %v, %v", s, released, err)
	}
}

// Nothing validates a worker's experiment, and it checks the first scaffold of a name.
func TestAShareRunsTheFirstScaffoldOfAName(t *testing.T) {
	e := toy.Experiment(toy.Suite{Tasks: 1}, new(toy.Model))
	share, err := e.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	other := bench.Empty()
	other.Name = e.Scaffolds[0].Name
	e.Scaffolds = append(e.Scaffolds, other)
	if s, err := e.RunJobs(t.Context(), share); err != nil || s.Resolved != 1 {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestAnInterruptedGradingReleasesTheTasksThatItBegan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var released []string
	suite := toy.Suite{Tasks: 9,
		OnGrade:   func(context.Context, bench.Submission) error { cancel(); return nil },
		OnRelease: func(id string) error { released = append(released, id); return nil },
	}
	submissions := []bench.Submission{{TaskID: "0", Solution: "0"}, {TaskID: "0"}, {TaskID: "0"}, {TaskID: "1"}}
	all, err := bench.Grading{Suite: suite}.Predictions(ctx, submissions)
	if !errors.Is(err, context.Canceled) || all[0].Verdict.Status != bench.Resolved || all[3].Verdict.Status != bench.Error || !slices.Equal(released, []string{"0"}) {
		t.Errorf("%+v, released %v, %v", all, released, err)
	}
}

func TestTheCapStopsModelCalls(t *testing.T) {
	model := &toy.Model{Dollars: new(1.0)}
	e := toy.Experiment(toy.Suite{Tasks: 50}, model)
	e.MaxDollars, e.Workers = 10, 4
	s, err := e.Run(t.Context())
	if calls := model.Calls.Load(); !errors.Is(err, bench.ErrBudget) || calls < 10 || calls > 13 || *s.Usage.Dollars != float64(calls) {
		t.Errorf("%d calls, %+v, %v", calls, s, err)
	}
}

func TestLimitsFromOutsideFailNoTask(t *testing.T) {
	for _, limits := range []agent.Limits{{Dollars: 2}, {InputTokens: 9}, {OutputTokens: 9}, {Time: time.Hour}, {Steps: 1}} {
		model, store := &toy.Model{Dollars: new(1.0)}, new(mapStore)
		e := toy.Experiment(toy.Suite{Tasks: 5}, model)
		e.Store = store
		ctx, cancel := (&agent.Budget{Limits: limits}).Start(t.Context())
		defer cancel()
		ctx, cancel = new(agent.Budget).Start(ctx) // as in a tool of a run without limits
		defer cancel()
		s, err := e.Run(ctx)
		if limits.Steps > 0 { // steps are not shared
			if s.Resolved != 5 || err != nil {
				t.Errorf("%+v: %+v, %v", limits, s, err)
			}
			continue
		}
		if err == nil || !strings.Contains(err.Error(), "MaxDollars") || model.Calls.Load() != 0 {
			t.Errorf("%+v: %d calls, %v", limits, model.Calls.Load(), err)
		}
		if s, err := e.Run(t.Context()); s.Resolved != 5 || s.Reused != 0 || err != nil {
			t.Errorf("after %+v: %+v, %v", limits, s, err)
		}
	}
}

func TestTheCapCutsALongAttemptWhateverItsScaffoldSays(t *testing.T) {
	model := &toy.Model{Dollars: new(1.0)}
	e := toy.Experiment(toy.Suite{Tasks: 1}, model)
	e.MaxDollars = 3
	e.Scaffolds[0].Solve = func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
		for range 10 {
			_, _ = a.Runner.Provider.Complete(ctx, provider.Request{Messages: make([]provider.Message, 2)})
		}
		return bench.Outcome{Solution: "what little it has"}, nil
	}
	if s, err := e.Run(t.Context()); !errors.Is(err, bench.ErrBudget) || model.Calls.Load() != 3 || s.Errors != 1 {
		t.Errorf("%d calls, %+v, %v", model.Calls.Load(), s, err)
	}
}

func TestTheCapIsNoFaultOfTheProvider(t *testing.T) {
	pondering := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "Let me think."}, Usage: provider.Usage{Input: 1, Output: 1, Dollars: new(1.0)}}, nil
	})
	e := toy.Experiment(toy.Suite{Tasks: 1}, pondering)
	e.Scaffolds, e.MaxDollars = []bench.Scaffold{bench.CodeAct()}, 1
	var result bench.Result
	e.OnResult = func(r bench.Result, _ bench.Summary) error { result = r; return nil }
	if _, err := e.Run(t.Context()); !errors.Is(err, bench.ErrBudget) || result.Verdict.Status != bench.Error || result.Trajectory.Stop != agent.StopAborted {
		t.Errorf("the stop is %q with %+v, %v", result.Trajectory.Stop, result.Verdict, err)
	}
}

func TestUnknownCostIsNotZeroUnderACap(t *testing.T) {
	mute := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) { // not even tokens
		return provider.Reply{Message: provider.Message{Text: "0"}}, nil
	})
	for _, model := range []provider.Provider{new(toy.Model), mute} {
		e := toy.Experiment(toy.Suite{Tasks: 5}, model, &toy.Model{Dollars: new(0.0)})
		e.MaxDollars = 1
		if s, err := e.Run(t.Context()); !errors.Is(err, bench.ErrUnpriced) || s.Requests != 6 || s.Resolved != 5 || s.Usage.Dollars != nil {
			t.Errorf("%+v, %v", s, err)
		}
	}
}

func TestALimitOnATasksCostPausesAnUnpricedModel(t *testing.T) {
	model := new(toy.Model)
	e := toy.Experiment(toy.Suite{Tasks: 5}, model)
	e.Scaffolds[0], e.Settings.Limits.Dollars = bench.CodeAct(), 1
	if s, err := e.Run(t.Context()); !errors.Is(err, bench.ErrUnpriced) || model.Calls.Load() != 1 || s.Errors != 1 {
		t.Errorf("%d calls, %+v, %v", model.Calls.Load(), s, err)
	}
}

func TestAModelThatDoesNotExistIsPaused(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		errors  int
	}{
		{404, "The model `typo` does not exist", 1},
		{400, "typo is not a valid model ID", 1},
		{404, "No endpoints found that support tool use", 5},
		{400, "Invalid model parameter: temperature", 5},
	} {
		refusing := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
			return provider.Reply{}, &provider.Error{Kind: provider.ErrBadRequest, Status: c.status, Message: c.message}
		})
		e := toy.Experiment(toy.Suite{Tasks: 5}, refusing, new(toy.Model))
		s, err := e.Run(t.Context())
		paused, _ := errors.AsType[bench.Paused](err)
		if s.Errors != c.errors || s.Resolved != 5 || (len(paused) == 1) != (c.errors == 1) || err != nil && !strings.Contains(err.Error(), "check its name") {
			t.Errorf("%s: %+v, %v", c.message, s, err)
		}
	}
}

func TestAStray404PausesNoModelThatWorks(t *testing.T) {
	model := new(toy.Model)
	var stray sync.Once
	gateway := provider.Func(func(ctx context.Context, req provider.Request) (reply provider.Reply, err error) {
		if model.Calls.Load() > 0 {
			stray.Do(func() { err = &provider.Error{Kind: provider.ErrBadRequest, Status: 404} })
		}
		if err != nil {
			return reply, err
		}
		return model.Complete(ctx, req)
	})
	if s, err := toy.Experiment(toy.Suite{Tasks: 5}, gateway).Run(t.Context()); err != nil || s.Errors != 1 || s.Resolved != 4 {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestATaskIsReleasedAfterItsLastJob(t *testing.T) {
	var mu sync.Mutex
	graded, released := map[string]int{}, 0
	e := toy.Experiment(toy.Suite{Tasks: 20,
		OnGrade: func(_ context.Context, s bench.Submission) error {
			mu.Lock()
			defer mu.Unlock()
			if graded[s.TaskID]++; len(graded)-released > 4 {
				t.Errorf("%d tasks are held by 3 workers", len(graded)-released)
			}
			return nil
		},
		OnRelease: func(id string) error {
			mu.Lock()
			defer mu.Unlock()
			if released++; graded[id] != 4 {
				t.Errorf("%s is released after %d jobs", id, graded[id])
			}
			return fmt.Errorf("stuck")
		},
	}, new(toy.Model), new(toy.Model))
	e.Repeats, e.Workers = 2, 3
	if s, err := e.Run(t.Context()); released != 20 || s.Resolved != 80 || err == nil || !strings.Contains(err.Error(), "stuck") {
		t.Errorf("%d released, %+v, %v", released, s, err)
	}
}

func TestAnInterruptedExperimentKeepsResultsAndReleases(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var released []string
	model := &toy.Model{Before: func(ctx context.Context, task string) error {
		if task == "2" {
			cancel()
		}
		return ctx.Err()
	}}
	s, err := toy.Experiment(toy.Suite{Tasks: 9, OnRelease: func(id string) error { released = append(released, id); return nil }}, model).Run(ctx)
	if !errors.Is(err, context.Canceled) || s.Resolved != 2 || s.Errors != 1 || s.Done != 3 || !slices.Contains(released, "2") {
		t.Errorf("%+v, released %v, %v", s, released, err)
	}
}

func TestWaitsOnRateLimitsAreOffTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waiting := provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
			req.OnWait(provider.Wait{Duration: time.Hour, Cause: provider.ErrRateLimit})
			time.Sleep(time.Hour + time.Second)
			return provider.Reply{Message: provider.Message{Text: "0"}, Waited: time.Hour}, ctx.Err()
		})
		e := toy.Experiment(toy.Suite{Tasks: 1}, waiting)
		e.Settings.Limits.Time = time.Minute
		if r := collect(t, e)[0]; r.Verdict.Status != bench.Resolved || r.Duration != time.Second || r.Waited != time.Hour {
			t.Errorf("%+v", r)
		}
		e.Settings.CountWaits = true
		if r := collect(t, e)[0]; r.Verdict.Status != bench.Error || r.Trajectory.Stop != agent.StopTime {
			t.Errorf("a model that never answered: %+v", r)
		}
	})
}

// A slowStore takes a minute to record a call.
type slowStore struct{ mapStore }

func (*slowStore) Begin(context.Context, bench.Plan) ([]bench.Summary, error) {
	return []bench.Summary{{Jobs: 1}}, nil
}

func (*slowStore) Spent(context.Context, string) (float64, error) { return 0, nil }

func (s *slowStore) Charge(context.Context, schedule.Charge[bench.Job, bench.Call]) (bool, error) {
	time.Sleep(time.Minute)
	return true, nil
}

func TestWaitsOnTheStoreAreOffTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, start := toy.Experiment(toy.Suite{Tasks: 1}, new(toy.Model)), time.Now()
		e.Store, e.Settings.Limits.Time = new(slowStore), time.Second
		if r := collect(t, e)[0]; r.Verdict.Status != bench.Resolved || r.Duration != 0 || time.Since(start) != time.Minute {
			t.Errorf("%+v after %v", r, time.Since(start))
		}
	})
}

// A mapStore is the least that a store of one's own can be.
type mapStore struct{ results sync.Map }

func (s *mapStore) Load(_ context.Context, job bench.Job) (bench.Result, error) {
	stored, _ := s.results.Load(job.Key())
	r, _ := stored.(bench.Result)
	return r, nil
}

func (s *mapStore) Save(_ context.Context, r bench.Result) (bool, error) {
	s.results.Store(r.Job.Key(), r)
	return true, nil
}

func TestAStoreOfOnesOwnResumesUnderOneCap(t *testing.T) {
	model := &toy.Model{Dollars: new(1.0)}
	e := toy.Experiment(toy.Suite{Tasks: 9}, model)
	e.Store = new(mapStore)
	for _, c := range []struct{ cap, reused int }{{3, 0}, {5, 3}} {
		e.MaxDollars = float64(c.cap)
		s, err := e.Run(t.Context())
		if !errors.Is(err, bench.ErrBudget) || s.Reused != c.reused || s.Resolved != c.cap || s.Calls != c.cap || s.Unfinished() != 9-c.cap || int(model.Calls.Load()) != c.cap {
			t.Errorf("%+v: %+v, %v", c, s, err)
		}
	}
}

// A labelled is a suite whose options are part of its results' identity.
type labelled struct{ toy.Suite }

func (s labelled) List(ctx context.Context, q bench.Query) (bench.Listing, error) {
	list, err := s.Suite.List(ctx, q)
	list.Labels = map[string]string{"image": "suite's", "python": "suite's"}
	return list, err
}

func TestASuitesLabelsJoinTheSettings(t *testing.T) {
	e := toy.Experiment(labelled{toy.Suite{Tasks: 1}}, new(toy.Model))
	e.Settings.Labels = map[string]string{"image": "own"}
	if got := fmt.Sprint(collect(t, e)[0].Job.Settings.Labels); got != "map[image:own python:suite's]" || len(e.Settings.Labels) != 1 {
		t.Errorf("the job has %s, and the experiment %v", got, e.Settings.Labels)
	}
}

func TestEveryFieldOfAJobIsInItsKey(t *testing.T) {
	jobs := []bench.Job{
		{}, {Suite: "x"}, {Variant: "x"}, {SuiteVersion: "x"}, {DataHash: "x"}, {Model: "x"}, {Scaffold: "x"}, {ScaffoldVersion: "x"},
		{Settings: bench.Settings{Prompt: "x"}}, {Settings: bench.Settings{Without: []string{"x"}}},
		{Settings: bench.Settings{Sampling: provider.Sampling{Temperature: new(0.0)}}},
		{TaskID: "x"}, {Repeat: 1},
	}
	keys, runs := map[string]bool{}, map[string]bool{}
	for _, job := range jobs {
		keys[job.Key()], runs[job.RunID()] = true, true
	}
	if len(keys) != len(jobs) || len(runs) != len(jobs)-2 {
		t.Errorf("%d jobs have %d keys and %d runs", len(jobs), len(keys), len(runs))
	}
}

func TestAJobKeepsItsKeyThroughJSON(t *testing.T) {
	job := bench.Job{Settings: bench.Settings{Without: []string{}, Labels: map[string]string{}}}
	var back bench.Job
	data, _ := json.Marshal(job)
	if err := json.Unmarshal(data, &back); err != nil || back.Key() != job.Key() || back.RunID() != job.RunID() {
		t.Errorf("%s comes back as another job: %v", data, err)
	}
}

// A release that changed this would make users pay for their stored results again.
func TestKeysAreStable(t *testing.T) {
	job := bench.Job{Suite: "s", TaskID: "1", Model: "m", Scaffold: "c", Settings: bench.Settings{Limits: agent.Limits{Steps: 3}}}
	if key := job.Key(); key != "d17be1f8ff6ac1bdec29062bfaa78c5c" {
		t.Errorf("the key is %s", key)
	}
}
